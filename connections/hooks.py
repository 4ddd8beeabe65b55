"""Which of Apaleo's webhook subscriptions, its "hooks", a connection has and should have."""

from dataclasses import replace
from urllib.parse import quote, unquote

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from connections.clients import webhooks
from connections.clients.apaleo import Apaleo
from connections.clients.errors import NotFound, RemoteError
from connections.clients.webhooks import Hook
from connections.config import Config, digest, loaded
from connections.models.subscription import OPTIONAL_EVENTS

# Stands for a hook whose id is remembered, but which Apaleo does not list.
UNLISTED = Hook("", frozenset(), frozenset())


def wanted(config: Config) -> list[Hook]:
    if not settings.PUBLIC_URL:
        raise ImproperlyConfigured("CONNECTOR_PUBLIC_URL must be set to subscribe.")
    endpoint = settings.PUBLIC_URL + webhook_path(config)
    events = frozenset(settings.APALEO_EVENT_TYPES)
    if not config.apaleo_property_ids:
        return [Hook(endpoint, events, frozenset())]

    # Apaleo sends no booking events under a property filter, so those get a hook of their own.
    reservation_events = without_booking_events(events)
    hooks = [
        Hook(endpoint, reservation_events, frozenset(config.apaleo_property_ids)),
        Hook(endpoint, events - reservation_events, frozenset()),
    ]
    return [hook for hook in hooks if hook.events]


def existing(apaleo: Apaleo, remembered_ids: list[str]) -> dict[str, Hook]:
    """By id. A hook is known by its secret, or by its remembered id if it has an older secret."""
    # An empty list may be a hiccup, so ask again, and then go by the remembered ids.
    listed = webhooks.list_hooks(apaleo) or webhooks.list_hooks(apaleo)
    if not listed:
        listed = dict.fromkeys(remembered_ids, UNLISTED)

    ours = {}
    for hook_id, hook in listed.items():
        has_our_secret = hook.endpoint.endswith(webhook_path(apaleo.config))
        # Another connection may have been given the secret that this one had.
        secret = unquote(hook.endpoint.rpartition("/")[2])
        was_ours = hook_id in remembered_ids and digest(secret) not in loaded().names_by_secret_hash
        if has_our_secret or was_ours:
            ours[hook_id] = hook
    return ours


def place(apaleo: Apaleo, hook: Hook, spare_ids: list[str]) -> str:
    """Returns its id. Where Apaleo refuses an optional event, or booking events, the rest stay.

    A refusal does not say which event it is about, so the hook is placed with fewer and fewer.
    """
    needed = hook.events - OPTIONAL_EVENTS
    choices = [hook.events, needed, without_booking_events(needed)]
    choices = [events for events in dict.fromkeys(choices) if events]
    for events in choices:
        try:
            hook_id = replace_or_create(apaleo, replace(hook, events=events), spare_ids)
            break
        except RemoteError as error:
            if events == choices[-1] or not may_be_about_events(error):
                raise

    for event in sorted((hook.events - events) & OPTIONAL_EVENTS):
        try:
            webhooks.replace_hook(apaleo, hook_id, replace(hook, events=events | {event}))
            events |= {event}
        except RemoteError as error:
            if not may_be_about_events(error):
                raise
    return hook_id


def may_be_about_events(error: RemoteError) -> bool:
    """A refusal for any other cause has a code that names it."""
    return error.status in (400, 403, 422) and not error.code


def replace_or_create(apaleo: Apaleo, hook: Hook, spare_ids: list[str]) -> str:
    """Reuses a spare hook if there is one, and takes its id off the list."""
    while spare_ids:
        try:
            webhooks.replace_hook(apaleo, spare_ids[0], hook)
        except NotFound:
            spare_ids.pop(0)
        else:
            return spare_ids.pop(0)
    return webhooks.create_hook(apaleo, hook)


def without_booking_events(events: frozenset[str]) -> frozenset[str]:
    return frozenset(event for event in events if not event.startswith("booking/"))


def webhook_path(config: Config) -> str:
    return "/apaleo/events/" + quote(config.webhook_secret, safe="!$&'()*+,;=:@")
