"""What every action shares: who may, asking first, and the record of who did what."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.contrib.admin.models import CHANGE
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest
from django.template.response import TemplateResponse

from connections import file
from connections.access import Clients
from connections.clients.errors import RemoteError
from connections.clients.retry import RetryPolicy
from connections.models import Connection
from guestgraph_apaleo.models import Action

log = logging.getLogger(__name__)


def may_view(request: HttpRequest) -> bool:
    return holds(request, "view_console")


def may_operate(request: HttpRequest) -> bool:
    return holds(request, "operate")


def holds(request: HttpRequest, permission: str) -> bool:
    user = request.user
    return isinstance(user, User) and user.has_perm(f"guestgraph_apaleo.{permission}")


def standing(request: HttpRequest, connection: str) -> dict[str, bool]:
    """For a page about one connection's rows. One that left the file offers no action."""
    served = connection in file.configs()
    return {"unserved": not served, "may_act": served and may_operate(request)}


def record(request: HttpRequest, connection: str, what: str, note: str = "") -> None:
    """The note is free text, so it stays out of the log."""
    log.info("%s: %s %s", connection, request.user.get_username(), what)
    Action.objects.create(
        user_id=request.user.pk or 0,
        action_flag=CHANGE,
        object_id=connection,
        object_repr=connection,
        change_message=what[0].upper() + what[1:] + (f": {note}" if note else ""),
    )


def link_to(connection: Connection) -> Clients:
    """Someone is waiting for the page, so a fault is told rather than waited out."""
    return Clients.open(connection, RetryPolicy(for_throttling=5))


@contextmanager
def telling_faults(request: HttpRequest, lead: str) -> Iterator[None]:
    try:
        yield
    except (RemoteError, ImproperlyConfigured) as error:
        messages.error(request, f"{lead} {str(error).removesuffix('.')}.")


class Confirmation(forms.Form):
    """Asks first. Its page posts the same action again, with `confirmed` added."""

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if "confirmed" in request.POST else None, label_suffix="")
        self.request = request

    def ask(self, question: str, effect: str, button: str, back: str) -> TemplateResponse:
        own = {"csrfmiddlewaretoken", "confirmed", *self.fields}
        posted = self.request.POST.lists()
        context = {
            "title": question,
            "effect": effect,
            "button": button,
            "back": back,
            "form": self,
            "carried": [(name, v) for name, values in posted if name not in own for v in values],
        }
        return TemplateResponse(self.request, "console/confirm.html", context)
