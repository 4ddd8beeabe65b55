"""Asking first. The page posts the same action again, with `confirmed` added."""

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse


class Confirmation(forms.Form):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if "confirmed" in request.POST else None, label_suffix="")
        self.request = request

    def ask(self, question: str, effect: str, button: str) -> TemplateResponse:
        own, posted = {"csrfmiddlewaretoken", "confirmed", *self.fields}, self.request.POST.lists()
        carried = [(name, one) for name, values in posted if name not in own for one in values]
        context = admin.site.each_context(self.request) | {"form": self, "carried": carried}
        context |= {"title": question, "effect": effect, "button": button}
        return TemplateResponse(self.request, "admin/confirm.html", context)
