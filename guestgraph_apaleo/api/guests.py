"""The calls about guests: held ids and their changes for other systems, and erasure."""

from datetime import UTC
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.fields import CharField, ChoiceField, DateTimeField, IntegerField
from rest_framework.request import Request
from rest_framework.response import Response

from connections.access import Clients
from connections.activity import BY_API
from connections.clients.retry import BRIEFLY
from guestgraph_apaleo.api.paging import PageQuery, Pages, page_of
from guestgraph_apaleo.api.schema import operation
from guestgraph_apaleo.api.serializers import Shape, TextOrNull, instant
from guestgraph_apaleo.api.token import OpsOrReadToken
from guestgraph_apaleo.api.views import OfConnection
from sync import models
from sync.erasure.erase import erase
from sync.erasure.find import find
from sync.guest_ids import export, feed


class Change(Shape):
    objectType = CharField(source="object_type")
    objectId = CharField(source="object_id")
    role = CharField()
    position = IntegerField(allow_null=True)
    guestId = TextOrNull(source="guest_id", help_text="Null once the slot is released.")
    previousGuestId = TextOrNull(source="previous_guest_id")
    resolutionStatus = TextOrNull(source="status", help_text="ACTIVE, SPLIT or RETIRED.")
    cause = ChoiceField(models.Change.Cause.choices)
    at = DateTimeField(default_timezone=UTC)
    bookingId = TextOrNull(source="stay.booking_id")
    propertyId = TextOrNull(source="stay.property_id", help_text="Null for a booker.")
    arrival = TextOrNull(source="stay.arrival", help_text="With the property's offset.")
    departure = TextOrNull(source="stay.departure")
    status = TextOrNull(source="stay.stay_status", help_text="Apaleo's, Deleted or NotCovered.")
    channelCode = TextOrNull(source="stay.channel_code")


class ChangePage(Shape):
    items = Change(many=True)
    nextCursor = CharField(help_text="Never null: keep it, and ask again later.")


class HeldIdPage(Shape):
    items = Change(many=True)
    nextCursor = CharField(allow_null=True)
    changesCursor = CharField(help_text="Where the feed goes on after the last page.")


class HeldIdQuery(PageQuery):
    guestId = CharField(required=False, max_length=200, help_text="Also one that was merged away.")


class ExportQuery(Shape):
    format = ChoiceField(list(export.FORMATS), default="csv")


class UnsentPlace(Shape):
    objectType = CharField(source="key.type")
    objectId = CharField(source="key.id")
    role = CharField(source="slot.role")
    position = IntegerField(source="slot.position", allow_null=True)


class SourceRecord(UnsentPlace):
    sourceRecordId = CharField(source="source_record_id")


class GuestRecords(Shape):
    guestId = CharField(source="guest_id")
    records = SourceRecord(many=True)
    othersWithContact = SourceRecord(
        source="others",
        many=True,
        help_text="Other people's records that hold one of this guest's contacts as withheld.",
    )
    unsent = UnsentPlace(many=True, help_text="Where an erasure came before the person was sent.")


class LeftGuestId(Shape):
    objectType = CharField(source="object.object_type")
    objectId = CharField(source="object.object_id")
    role = CharField()
    position = IntegerField(allow_null=True)
    guestId = CharField(source="guest_id")
    sourceRecordId = CharField(source="source_record_id")
    cause = ChoiceField(models.LeftGuestId.Cause.values)
    noticedAt = instant("at", null=False)


class Changes(OfConnection):
    authentication_classes = [OpsOrReadToken]

    @operation(
        "listChanges", "Changes to held ids, oldest first", ChangePage, 404, 410, query=PageQuery
    )
    def get(self, request: Request, **path: Any) -> Response:
        query = self.query(PageQuery)
        items, cursor = feed.changes(self.connection, query.get("cursor"), query["limit"])
        return Response(ChangePage({"items": items, "nextCursor": cursor}).data)


class HeldIds(OfConnection):
    authentication_classes = [OpsOrReadToken]

    @operation("listHeldIds", "Every held guest id", HeldIdPage, 404, query=HeldIdQuery)
    def get(self, request: Request, **path: Any) -> Response:
        query = self.query(HeldIdQuery)
        guest_id = query.get("guestId", "").lower()
        held = feed.HeldIds(self.connection, query.get("cursor"), guest_id)
        items = held.page(query["limit"])

        # Take the cursor first: looking for one more row moves it on.
        cursor = held.cursor
        has_more = bool(held.page(1))
        page = {
            "items": items,
            "nextCursor": cursor if has_more else None,
            "changesCursor": held.changes_cursor,
        }
        return Response(HeldIdPage(page).data)


class Export(OfConnection):
    authentication_classes = [OpsOrReadToken]
    header = OpenApiParameter(
        "Changes-Cursor", str, "header", description="Where the feed goes on.", response=[200]
    )

    @extend_schema(parameters=[header])
    @operation(
        "exportHeldIds",
        "Every held guest id, as a file",
        {(200, "text/csv"): str, (200, "application/x-ndjson"): str},
        404,
        query=ExportQuery,
    )
    def get(self, request: Request, **path: Any) -> HttpResponseBase:
        file_format = self.query(ExportQuery)["format"]
        return export.Export(self.connection, file_format, BY_API).as_response()


class Records(OfConnection):
    @operation("getGuestRecords", "A guest's objects and source records", GuestRecords, 404, 502)
    def get(self, request: Request, **path: Any) -> Response:
        guest = find(Clients.unchecked(self.connection, BRIEFLY), path["guestId"])
        return Response(GuestRecords(guest).data)


class Erase(OfConnection):
    @operation(
        "eraseGuest",
        "Release a guest's held ids, and never send them again",
        GuestRecords,
        404,
        409,
        502,
    )
    def post(self, request: Request, **path: Any) -> Response:
        clients = Clients.unchecked(self.connection, BRIEFLY)
        guest, _ = erase(clients, path["guestId"], BY_API)
        return Response(GuestRecords(guest).data)


class LeftInEngine(OfConnection):
    @operation(
        "listLeftInEngine",
        "Guests whom Apaleo has deleted or anonymised",
        page_of(LeftGuestId),
        404,
        query=PageQuery,
    )
    def get(self, request: Request, **path: Any) -> Response:
        rows = models.LeftGuestId.objects.filter(connection=self.connection)
        pages = Pages(rows.select_related("object"), self.query(PageQuery))
        return pages.respond(request, LeftGuestId)
