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
