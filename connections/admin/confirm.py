"""Asking first. The page posts the same action again, with `confirmed` added.

The question waits in the session and is shown by a GET, so Back never asks to resubmit a form.
"""

import secrets
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

QUESTIONS_KEPT = 10


class Confirmation(forms.Form):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if "confirmed" in request.POST else None, label_suffix="")
        self.request = request

    def is_valid(self) -> bool:
        if valid := super().is_valid():
            self.keep(self.request.POST["confirmed"], {})
        return valid

    def ask(self, question: str, effect: str, button: str) -> HttpResponse:
        own, posted = {"csrfmiddlewaretoken", "confirmed", *self.fields}, self.request.POST.lists()
        carried = [(name, one) for name, values in posted if name not in own for one in values]
        fields = render_to_string("admin/parts/fields.html", {"form": self, "carried": carried})
        token = secrets.token_hex(8)
        self.keep(token, {"title": question, "effect": effect, "button": button, "fields": fields})
        return redirect("admin:confirm", token)

    def keep(self, token: str, question: dict[str, str]) -> None:
        kept = self.request.session.get("questions", {})
        kept[token] = question | {"back": self.request.get_full_path()}
        self.request.session["questions"] = dict(list(kept.items())[-QUESTIONS_KEPT:])


def context(request: HttpRequest, token: str) -> dict[str, Any]:
    question = request.session.get("questions", {}).get(token, {})
    return {"title": "This question is no longer open", "token": token, **question}
