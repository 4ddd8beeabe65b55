"""The call that decides a split."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.exceptions import NotFound, ParseError
from rest_framework.fields import CharField, ChoiceField, IntegerField
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from connections.activity import BY_API
from guestgraph_apaleo.api.schema import operation
from guestgraph_apaleo.api.serializers import Shape, Split
from guestgraph_apaleo.api.views import OfConnection
from sync.guest_ids import splits
from sync.mapping.versions import BOOKING, RESERVATION
from sync.models import HeldGuestId


class JsonBody(JSONParser):
    def parse(self, *args: Any, **named: Any) -> Any:
        try:
            return super().parse(*args, **named)
        except (ParseError, RecursionError):
            # DRF's own text can quote the body, and it lets deep nesting through as a crash.
            raise ParseError("The body is not valid JSON.") from None


class Decision(Shape):
    objectType = ChoiceField([RESERVATION, BOOKING])
    objectId = CharField(max_length=200)
    role = ChoiceField(["PRIMARY_GUEST", "ADDITIONAL_GUEST", "BOOKER"])
    position = IntegerField(
        min_value=0,
        max_value=2**31 - 1,
        allow_null=True,
        default=None,
        help_text="Only an additional guest has one.",
    )
    guestId = CharField(max_length=200, help_text="The chosen guest, whom the engine must offer.")
    previousGuestId = CharField(
        max_length=200,
        allow_null=True,
        default=None,
        help_text="To change an earlier choice: the guest chosen then.",
    )


class DecideSplit(OfConnection):
    parser_classes = [JsonBody]

    @operation(
        "decideSplit",
        "Choose the guest of a person whose guest was split or retired; safe to repeat",
        Split,
        400,
        404,
        409,
        413,
        415,
        502,
        body=Decision,
    )
    def post(self, request: Request, **path: Any) -> Response:
        body = Decision(data=request.data)
        body.is_valid(raise_exception=True)
        decision = body.validated_data

        slots = HeldGuestId.objects.select_related("connection", "object").filter(
            connection=self.connection,
            object__connection=self.connection,
            object__object_type=decision["objectType"],
            object__object_id=decision["objectId"],
            role=decision["role"],
            position=decision["position"],
        )
        held = slots.first()
        if held is None:
            raise NotFound(
                "There is no such person. Give objectType, objectId, role and position as the "
                "list of splits has them."
            )

        # The list of splits shows no choice, so only a caller who names it may overrule one.
        previous_guest_id = decision["previousGuestId"] or ""
        is_listed = held.status != HeldGuestId.Status.ACTIVE
        has_seen = is_listed or previous_guest_id.lower() == held.guest_id
        splits.choose(held, decision["guestId"].lower(), BY_API, has_seen_last_choice=has_seen)

        return Response(Split(get_object_or_404(slots)).data)
