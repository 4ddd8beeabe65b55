"""The bodies of the ops API. A class's name is its name in the OpenAPI document."""

from datetime import UTC
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework.fields import (
    BooleanField,
    CharField,
    ChoiceField,
    DateTimeField,
    FloatField,
    IntegerField,
    ListField,
    SerializerMethodField,
    UUIDField,
)
from rest_framework.serializers import Serializer

from connections.clients.errors import Side
from connections.models import Connection, Subscription
from connections.models import Instance as InstanceRow
from deliveries import models as deliveries
from guestgraph_apaleo.monitoring import status
from sync import models as sync

Shape = Serializer[Any]


def instant(source: str, null: bool = True) -> DateTimeField:
    return DateTimeField(source=source, allow_null=null, default_timezone=UTC)


def texts(**options: Any) -> ListField:
    return ListField(child=CharField(), **options)


class TextOrNull(CharField):
    """The database has an empty text where the API has null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def get_attribute(self, instance: Any) -> str | None:
        return super().get_attribute(instance) or None


class Counters(Shape):
    versionsSubmitted = IntegerField(source="versions_submitted")
    recordsSubmitted = IntegerField(source="records_submitted")
    duplicates = IntegerField()
    flaggedForReview = IntegerField(
        source="flagged_for_review",
        help_text="Records with flawed data or no identifier. Reviews are `reviewsQueued`.",
    )
    guestsCreated = IntegerField(source="guests_created", help_text="Records that made a guest.")
    guestsAttached = IntegerField(source="guests_attached", help_text="Records that joined one.")
    guestsMerged = IntegerField(source="guests_merged", help_text="Records that merged several.")
    contactsWithheld = IntegerField(source="contacts_withheld")
    reviewsQueued = IntegerField(source="reviews_queued")
    errors = IntegerField()  # type: ignore[assignment]


class SubscriptionState(Shape):
    state = ChoiceField(Subscription.State.values)
    active = BooleanField()
    id = TextOrNull(source="hook_id")
    eventTypes = texts(source="event_types")
    missingEventTypes = texts(source="missing_event_types", help_text="Wanted, and not stored.")
    checkedAt = instant("checked_at")


class SubscriptionRemoved(SubscriptionState):
    removed = SerializerMethodField()
    endpoint = SerializerMethodField(help_text="With its secret masked.")

    def get_removed(self, subscription: Subscription) -> bool:
        return self.context["endpoint"] is not None

    def get_endpoint(self, subscription: Subscription) -> str | None:
        return self.context["endpoint"] or None


class SyncPoint(Shape):
    propertyId = CharField(source="property_id")
    modifiedThrough = instant("modified_through")
    lastFullSyncAt = instant("last_full_sync_at")
    lastReconcileAt = instant("last_reconcile_at")


class LastError(Shape):
    at = instant("last_error_at", null=False)
    where = ChoiceField([side.value for side in Side], source="last_error_where")
    reason = CharField(source="last_error_reason")


class Health(Shape):
    state = ChoiceField(status.STATES)
    reasons = texts()


class ConnectionStatus(Shape):
    id = CharField(source="connection.name")
    tenantLabel = CharField(source="connection.tenant_label")
    account = CharField(source="connection.account")
    properties = texts(source="connection.property_ids", help_text="Empty for every property.")
    propertiesLeftOut = texts(source="connection.left_out_property_ids", help_text="In Test.")
    health = Health()
    pausedAt = instant("connection.paused_at")
    subscription = SubscriptionState(source="connection.subscription")
    syncPoints = SyncPoint(source="sync_points", many=True)
    counters = Counters(source="connection")
    pendingEvents = IntegerField(source="pending")
    ignoredEvents = IntegerField(source="connection.inbox.ignored")
    oldestPendingAt = instant("oldest_pending_at")
    objectsAwaitingRetry = IntegerField(source="awaiting_retry")
    objectsWithoutPeople = IntegerField(source="without_people")
    objectsClashed = IntegerField(source="clashed")
    splitsAwaitingPerson = IntegerField(source="splits")
    fullSyncOwed = SerializerMethodField("is_requested", help_text="A full sync is requested.")
    lastActivityAt = instant("sync.last_activity_at")
    lastRefreshAt = instant("sync.last_refresh_at")
    lastError = SerializerMethodField("last_error")

    def is_requested(self, entry: status.ConnectionStatus) -> bool:
        return entry.sync.full_sync_requested_at is not None

    @extend_schema_field(LastError(allow_null=True))
    def last_error(self, entry: status.ConnectionStatus) -> dict[str, Any] | None:
        if not entry.connection.last_error_at:
            return None
        return LastError(entry.connection).data


class Instance(Shape):
    id = CharField()
    host = CharField()
    file = CharField(source="fingerprint", help_text="The same wherever the same values were read.")
    readAt = instant("read_at", null=False)
    reloadPending = BooleanField(source="reload_requested")
    refusal = TextOrNull(help_text="Why its last reload changed nothing.")


class Status(Shape):
    connections = ConnectionStatus(many=True)
    instances = Instance(many=True)
    subscriptionsLeftBehind = texts(help_text="Connections that left the file still subscribed.")


def fleet(connections: list[status.ConnectionStatus]) -> dict[str, Any]:
    """What `Status` takes."""
    return {
        "connections": connections,
        "instances": InstanceRow.objects.running(),
        "subscriptionsLeftBehind": [row.name for row in Connection.objects.left_subscribed()],
    }


class RunStarted(Shape):
    runId = UUIDField(source="id")


class Run(Counters):
    id = UUIDField()
    kind = ChoiceField(sync.Run.Kind.values)
    startedBy = CharField(source="started_by")
    why = TextOrNull()
    startedAt = instant("started_at", null=False)
    finishedAt = instant("finished_at")
    outcome = TextOrNull(help_text="SUCCEEDED or FAILED; null while the run is open.")
    reservationsSeen = IntegerField(source="reservations_seen")
    bookingsSeen = IntegerField(source="bookings_seen")
    done = IntegerField(help_text="Objects read, or guest ids in a refresh.")
    total = IntegerField(allow_null=True)
    perSecond = FloatField(source="speed", allow_null=True, help_text="Null while it waits.")
    waitsFor = TextOrNull(source="waits_for")
    waitsUntil = instant("waits_until")
    lastError = TextOrNull(source="last_error")


class Delivery(Shape):
    eventId = CharField(source="event_id")
    eventType = CharField(source="event_type")
    objectType = TextOrNull(source="object_type")
    objectId = TextOrNull(source="object_id")
    propertyId = TextOrNull(source="property_id")
    state = ChoiceField(deliveries.Delivery.STATUSES, source="status")
    reason = TextOrNull()
    attempts = IntegerField(help_text="Its object's failed attempts.")
    receivedAt = instant("received_at", null=False)
    nextAttemptAt = instant("next_attempt_at")
    finishedAt = instant("finished_at")


class Retried(Shape):
    retried = IntegerField()


class HeldGuestId(Shape):
    role = CharField()
    position = IntegerField(allow_null=True)
    guestId = CharField(source="guest_id")
    sourceRecordId = CharField(source="source_record_id")
    resolutionStatus = ChoiceField(sync.HeldGuestId.Status.values, source="status")
    currentGuestIds = texts(source="candidates")


class Split(HeldGuestId):
    objectType = CharField(source="object.object_type")
    objectId = CharField(source="object.object_id")


class WithheldContact(Shape):
    role = CharField()
    position = IntegerField(allow_null=True)
    kind = ChoiceField(list(sync.WithheldContact.KINDS))
    reason = ChoiceField(list(sync.WithheldContact.REASONS.items()))
    guestId = TextOrNull(source="guest_id", help_text="The guest who has it, if that is known.")
    difference = TextOrNull(
        source="present_difference",
        help_text=f"Why they count as two people: {', '.join(sync.WithheldContact.DIFFERENCES)}.",
    )


class Object(Shape):
    type = CharField(source="object_type")
    id = CharField(source="object_id")
    bookingId = TextOrNull(source="booking_id")
    state = ChoiceField(sync.ApaleoObject.State.values)
    reason = TextOrNull()
    lastSeenAt = instant("seen_at")
    submittedVersion = TextOrNull(source="submitted_version")
    submittedAt = instant("submitted_at")
    attempts = IntegerField()
    dueAt = instant("due_at")
    heldGuestIds = SerializerMethodField("held")
    withheld = SerializerMethodField("kept_back")
    deliveries = SerializerMethodField("recent", help_text="The newest twenty.")

    @extend_schema_field(HeldGuestId(many=True))
    def held(self, row: sync.ApaleoObject) -> Any:
        slots = sync.HeldGuestId.objects.filter(connection=row.connection_id, object=row.pk)
        return HeldGuestId(slots.order_by("pk"), many=True).data

    @extend_schema_field(WithheldContact(many=True))
    def kept_back(self, row: sync.ApaleoObject) -> Any:
        contacts = sync.WithheldContact.objects.filter(connection=row.connection_id, object=row.pk)
        return WithheldContact(contacts.current().with_own_guest().order_by("pk"), many=True).data

    @extend_schema_field(Delivery(many=True))
    def recent(self, row: sync.ApaleoObject) -> Any:
        rows = deliveries.Delivery.objects.filter(connection=row.connection_id).about(row.key)
        return Delivery(rows.shown().order_by("-received_at")[:20], many=True).data


class Problem(Shape):
    type = CharField()
    title = CharField()
    status = IntegerField()
    detail = CharField()
