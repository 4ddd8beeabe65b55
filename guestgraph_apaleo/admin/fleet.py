"""The overview's buttons. They concern all connections, so a limited user has none."""

from collections.abc import Callable
from typing import NamedTuple

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from connections.admin.base import OPERATE, VIEW
from connections.admin.scope import limit_of
from guestgraph_apaleo.reload import reload


class Button(NamedTuple):
    label: str
    press: Callable[[HttpRequest], None]


def reload_file(request: HttpRequest) -> None:
    instances = reload(request.user.get_username())
    done = sum(one.has_reloaded for one in instances)
    if done:
        messages.success(request, f"You reloaded the file on {done} instance{pluralize(done)}.")
    for one in instances:
        if not one.has_reloaded:
            messages.error(request, f"{one} did not reload. {one.outcome}")
    if not instances:
        messages.error(request, "No instance is running on this database.")


BUTTONS = {
    "reload": Button("Reload the file", reload_file),
}


def may_act(request: HttpRequest) -> bool:
    return request.user.has_perms([VIEW, OPERATE]) and limit_of(request) is None


def press(request: HttpRequest) -> None:
    if not may_act(request):
        raise PermissionDenied
    if not (button := BUTTONS.get(request.POST.get("action", ""))):
        raise BadRequest
    button.press(request)
