"""Lists as `{items, nextCursor}`, newest first."""

from typing import Any

from django.core import signing
from django.db.models import Q, QuerySet
from rest_framework import serializers

from deliveries.models import Delivery


class PageQuery(serializers.Serializer[None]):
    limit = serializers.IntegerField(min_value=1, max_value=500, default=50)
    cursor = serializers.CharField(required=False, help_text="The `nextCursor` of the last page.")


class DeliveryQuery(PageQuery):
    state = serializers.ChoiceField(Delivery.State.values, required=False)


def page(
    rows: QuerySet[Any],
    query: dict[str, Any],
    item: type[serializers.Serializer[Any]],
    by: str = "pk",
) -> dict[str, Any]:
    salt = rows.model._meta.label
    if "cursor" in query:
        try:
            value, pk = signing.loads(query["cursor"], salt=salt)
        except signing.BadSignature:
            raise serializers.ValidationError({"cursor": ["It is not one of this list."]}) from None
        rows = rows.filter(**{f"{by}__lte": value}).filter(Q(**{f"{by}__lt": value}) | Q(pk__lt=pk))
    found = list(rows.order_by(f"-{by}", "-pk")[: query["limit"] + 1])
    items, cursor = found[: query["limit"]], None
    if len(found) > len(items):
        cursor = signing.dumps([str(getattr(items[-1], by)), str(items[-1].pk)], salt=salt)
    return {"items": item(items, many=True).data, "nextCursor": cursor}


def page_of(item: type[serializers.Serializer[Any]]) -> type[serializers.Serializer[Any]]:
    """The shape of a page, for the OpenAPI document."""
    fields = {"items": item(many=True), "nextCursor": serializers.CharField(allow_null=True)}
    return type(f"{item.__name__}Page", (serializers.Serializer,), fields)
