"""Deliveries, for the page of their object."""

from typing import Any

from django import template

from connections.admin.scope import visible
from deliveries.models import Delivery
from sync.models import ApaleoObject

register = template.Library()

RECENT = 20


@register.simple_tag(takes_context=True)
def recent_deliveries(context: Any, row: ApaleoObject) -> list[Delivery]:
    rows = visible(context["request"], Delivery).filter(connection=row.connection_id)
    return list(rows.about(row.key).order_by("-received_at")[:RECENT])
