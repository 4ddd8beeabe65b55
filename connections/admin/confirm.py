"""Asks before an action. The page posts the same action again, with `confirmed` added.

The question waits in the session and is shown by a GET, so Back never asks to resubmit a form.
"""

import secrets
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

PAGES_KEPT = 10


class Confirmation(forms.Form):
    def __init__(self, request: HttpRequest) -> None:
        answer = request.POST if "confirmed" in request.POST else None
        super().__init__(answer, label_suffix="")
        self.request = request

    def is_valid(self) -> bool:
        if not super().is_valid():
            return False

        # Close the question, so that Back does not offer it again.
        self.keep(self.request.POST["confirmed"], {})
        return True

    def ask(self, question: str, effect: str, button: str, **shown: str) -> HttpResponse:
        """A blank line in `effect` starts a paragraph. `shown` is posted with the answer."""
        # The answer must post again what the action was posted with.
        own_fields = {"csrfmiddlewaretoken", "confirmed", *self.fields, *shown}
        carried = list(shown.items())
        for name, values in self.request.POST.lists():
            if name not in own_fields:
                carried += [(name, value) for value in values]
        fields = render_to_string("admin/parts/fields.html", {"form": self, "carried": carried})

        token = secrets.token_hex(8)
        self.keep(token, {"title": question, "effect": effect, "button": button, "fields": fields})
        return redirect("admin:confirm", token)

    def keep(self, token: str, question: dict[str, str]) -> None:
        question["back"] = self.request.get_full_path()
        keep_in_session(self.request, "questions", token, question)


def keep_in_session(request: HttpRequest, kind: str, token: str, page: dict[str, Any]) -> None:
    """For a GET to show. Only the newest of each kind stay."""
    pages = request.session.get(kind, {}) | {token: page}
    request.session[kind] = dict(list(pages.items())[-PAGES_KEPT:])


def context(request: HttpRequest, token: str) -> dict[str, Any]:
    question = request.session.get("questions", {}).get(token, {})
    return {"title": "This question is no longer open", "token": token, **question}
