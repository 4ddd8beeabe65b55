"""The overview's buttons. They concern all connections, so a limited user has none."""

from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpRequest, HttpResponse

from connections.admin.base import OPERATE, VIEW
from connections.admin.scope import limit_of
from guestgraph_apaleo.admin.reloading import reload_file
from guestgraph_apaleo.monitoring.channels import send_test


class Button(NamedTuple):
    label: str
    press: Callable[[HttpRequest], HttpResponse | None]


def send_test_alert(request: HttpRequest) -> None:
    for outcome in send_test(request.user.get_username()):
        channel = f"Channel {outcome.position} ({outcome.scheme})"
        if outcome.worked:
            messages.success(request, f"{channel} took the test alert.")
        else:
            messages.error(request, f"{channel} did not take the test alert: {outcome.failure}.")


def buttons() -> dict[str, Button]:
    offered = {}
    if settings.ALERT_URLS:
        offered["test_alert"] = Button("Send a test alert", send_test_alert)
    offered["reload"] = Button("Reload the file", reload_file)
    return offered


def may_act(request: HttpRequest) -> bool:
    return request.user.has_perms([VIEW, OPERATE]) and limit_of(request) is None


def press(request: HttpRequest) -> HttpResponse | None:
    if not may_act(request):
        raise PermissionDenied

    button = buttons().get(request.POST.get("action", ""))
    if not button:
        raise BadRequest
    return button.press(request)
