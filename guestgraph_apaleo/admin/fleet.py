"""The overview's buttons. They concern all connections, so a limited user has none."""

from collections.abc import Mapping

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, ImproperlyConfigured, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize

from connections import activity
from connections.admin.base import OPERATE, VIEW
from connections.admin.confirm import Confirmation
from connections.admin.scope import limit_of
from connections.config import Config, Loaded, configs
from connections.pause import pause
from guestgraph_apaleo.monitoring.channels import send_test
from guestgraph_apaleo.reload import reload, why_not_reloaded

NAMES_SHOWN = 50


class Adding(Confirmation):
    add_paused = forms.BooleanField(
        required=False,
        initial=True,
        label="Add the new connections paused",
        help_text=(
            "Otherwise each sends its guests to the engine at once, which cannot be undone. One "
            "that has another's engineApiKey starts paused either way."
        ),
    )


def may_act(request: HttpRequest) -> bool:
    return request.user.has_perms([VIEW, OPERATE]) and limit_of(request) is None


def press(request: HttpRequest) -> HttpResponse | None:
    if not may_act(request):
        raise PermissionDenied

    action = request.POST.get("action")
    if action == "reload":
        return reload_file(request)
    if action != "test_alert" or not settings.ALERT_URLS:
        raise BadRequest

    for outcome in send_test(request.user.get_username()):
        channel = f"Channel {outcome.position} ({outcome.scheme})"
        if outcome.worked:
            messages.success(request, f"{channel} took the test alert.")
        else:
            messages.error(request, f"{channel} did not take the test alert: {outcome.failure}.")
    return None


def reload_file(request: HttpRequest) -> HttpResponse | None:
    """Says first what would change, and can add the new connections paused."""
    by = request.user.get_username()
    try:
        reading = Loaded.from_file()
    except ImproperlyConfigured as refusal:
        messages.error(request, f"Nothing was reloaded. {refusal}")
        what = "could not reload the connections file"
        activity.record(activity.EVERY_CONNECTION, by, what, str(refusal), failed=True)
        return None

    added = sorted(reading.configs.keys() - configs().keys())
    form = Adding(request) if added else Confirmation(request)
    effect = describe_changes(configs(), reading.configs)
    if not form.is_valid():
        return form.ask("Reload the connections file?", effect, "Reload", file=reading.fingerprint)
    if request.POST.get("file") != reading.fingerprint:
        messages.error(
            request,
            "Nothing was reloaded, because the file was edited after you were asked. "
            "Press Reload the file again to see what would change now.",
        )
        return None

    if form.cleaned_data.get("add_paused"):
        for name in added:
            pause(name, by)
        messages.info(request, f"Paused until you open each and press Resume: {listed(added)}.")

    instances = reload(by, effect)
    done = sum(instance.has_reloaded for instance in instances)
    if done:
        messages.success(request, f"You reloaded the file on {done} instance{pluralize(done)}.")

    reason = why_not_reloaded(instances)
    if reason:
        messages.error(request, f"The file was not reloaded everywhere. {reason}")
    return None


def describe_changes(running: Mapping[str, Config], in_file: Mapping[str, Config]) -> str:
    """Names only, since the values are credentials."""
    added = sorted(in_file.keys() - running.keys())
    removed = sorted(running.keys() - in_file.keys())
    kept = sorted(running.keys() & in_file.keys())
    changed = [name for name in kept if in_file[name] != running[name]]

    paragraphs = []
    if added:
        paragraphs.append(f"Adds: {listed(added)}.")
    if changed:
        paragraphs.append(f"Changes: {listed(changed)}.")
    if removed:
        paragraphs.append(
            f"Removes: {listed(removed)}. A removed connection stops, and its data is kept."
        )
    if not paragraphs:
        return "This adds, changes and removes no connection: the file says what is running here."
    return "\n\n".join(paragraphs)


def listed(names: list[str]) -> str:
    text = ", ".join(names[:NAMES_SHOWN])
    if len(names) > NAMES_SHOWN:
        text += f" and {len(names) - NAMES_SHOWN:,} more"
    return text
