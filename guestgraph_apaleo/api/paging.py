"""Lists as `{items, nextCursor}`, newest first."""

from typing import Any

from django.core import signing
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from deliveries.models import Delivery


class PageQuery(serializers.Serializer[None]):
    limit = serializers.IntegerField(min_value=1, max_value=500, default=50)
    cursor = serializers.CharField(required=False, help_text="The `nextCursor` of the last page.")


class DeliveryQuery(PageQuery):
    state = serializers.ChoiceField(Delivery.STATUSES, required=False)


class RelativeRequest(Request):
    def build_absolute_uri(self, location: str | None = None) -> str:
        """DRF asks for this to make links. Django would refuse a host that it does not know."""
        return self.get_full_path()


class Pages(CursorPagination):
    """Gives a bare cursor where DRF gives a link. It is signed, so that a bad one is refused."""

    def __init__(self, rows: QuerySet[Any], query: dict[str, Any], by: str = "pk") -> None:
        self.rows = rows
        self.query = query
        self.salt = f"cursor of {rows.model._meta.label}"
        self.page_size = query["limit"]
        self.ordering = (f"-{by}", "-pk")

    def encode_cursor(self, cursor: Cursor) -> str:
        return signing.dumps(cursor, salt=self.salt)

    def decode_cursor(self, request: Request) -> Cursor | None:
        signed = self.query.get("cursor")
        if not signed:
            return None

        try:
            return Cursor(*signing.loads(signed, salt=self.salt))
        except signing.BadSignature:
            raise serializers.ValidationError({"cursor": ["It is not one of this list."]}) from None

    def respond(self, request: Request, item: type[serializers.Serializer[Any]]) -> Response:
        items = self.paginate_queryset(self.rows, RelativeRequest(request._request))
        return Response({"items": item(items, many=True).data, "nextCursor": self.get_next_link()})


def page_of(item: type[serializers.Serializer[Any]]) -> type[serializers.Serializer[Any]]:
    """The shape of a page, for the OpenAPI document."""
    fields = {"items": item(many=True), "nextCursor": serializers.CharField(allow_null=True)}
    return type(f"{item.__name__}Page", (serializers.Serializer,), fields)
