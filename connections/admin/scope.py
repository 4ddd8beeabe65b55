"""Which rows a user may see. Every page takes them from here."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from connections.models import Connection


def limit_of(request: HttpRequest) -> list[str] | None:
    """The connections that the user is limited to; None for one who sees all."""
    site: Any = admin.site
    limit: list[str] | None = site.limit_of(request)
    return limit


def visible(request: HttpRequest, model: Any) -> Any:
    return admin.site.get_model_admin(model).get_queryset(request)


def connection_names(request: HttpRequest) -> list[str]:
    return list(visible(request, Connection).values_list("name", flat=True))


def names_matching(request: HttpRequest, typed: str) -> list[str]:
    """The user's connections that have this text in their name, label or Apaleo account."""
    if not typed:
        return connection_names(request)

    names = []
    for connection in visible(request, Connection).select_related("subscription"):
        texts = [connection.name, connection.tenant_label, connection.account]
        if any(typed.casefold() in text.casefold() for text in texts):
            names.append(connection.name)
    return names
