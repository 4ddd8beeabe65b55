"""Which of Apaleo's webhook subscriptions are a connection's, and which it should have."""

from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, unquote

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from connections.clients.apaleo import Apaleo, Hook
from connections.clients.errors import Denied, NotFound
from connections.config import Config, digest, names_by_secret_hash

UNLISTED = Hook("", frozenset(), frozenset())


def wanted(config: Config) -> list[Hook]:
    """Apaleo sends no booking events under a property filter, so those get a hook of their own."""
    if not settings.PUBLIC_URL:
        raise ImproperlyConfigured("CONNECTOR_PUBLIC_URL must be set to subscribe.")
    url, events = settings.PUBLIC_URL + webhook_path(config), frozenset(settings.APALEO_EVENT_TYPES)
    properties = frozenset(config.apaleo_property_ids)
    unfiltered = frozenset(e for e in events if e.startswith("booking/") or not properties)
    hooks = [Hook(url, events - unfiltered, properties), Hook(url, unfiltered, frozenset())]
    return [hook for hook in hooks if hook.events]


def own(apaleo: Apaleo, remembered: list[str]) -> dict[str, Hook]:
    """Ours by its secret under any public URL, or by its remembered id under an older secret.

    Apaleo's "none" can be a hiccup. It is asked again, and a remembered id is still tried.
    """
    listed = apaleo.hooks() or apaleo.hooks() or dict.fromkeys(remembered, UNLISTED)
    return {
        hook_id: hook
        for hook_id, hook in listed.items()
        if hook.endpoint.endswith(webhook_path(apaleo.config))
        or (hook_id in remembered and not is_in_use(hook))
    }


def place(apaleo: Apaleo, hook: Hook, spare: list[str]) -> str:
    """Gives its id. A client that may not have booking events still gets the others."""
    others = frozenset(event for event in hook.events if not event.startswith("booking/"))
    try:
        return store(apaleo, hook, spare)
    except Denied as error:
        if error.status != 403 or others in (hook.events, frozenset()):
            raise
    return store(apaleo, replace(hook, events=others), spare)


def store(apaleo: Apaleo, hook: Hook, spare: list[str]) -> str:
    """In place of a spare one, if there is any."""
    while spare:
        with suppress(NotFound):
            apaleo.replace_hook(spare[0], hook)
            return spare.pop(0)
        spare.pop(0)
    return apaleo.create_hook(hook)


def is_in_use(hook: Hook) -> bool:
    return digest(unquote(hook.endpoint.rpartition("/")[2])) in names_by_secret_hash()


def webhook_path(config: Config) -> str:
    return "/apaleo/events/" + quote(config.webhook_secret, safe="!$&'()*+,;=:@")
