"""Which contacts were kept from which records, and why. It holds no contact's value."""

from typing import Self

from django.db import models

from connections.models import Connection
from sync.mapping.records import Kind
from sync.mapping.versions import Slot
from sync.models.held import HeldGuestId
from sync.models.objects import ApaleoObject
from sync.people.plan import Reason
from sync.people.same import Aspect


class WithheldQuerySet(models.QuerySet["WithheldContact"]):
    def current(self) -> Self:
        return self.filter(is_superseded=False)

    def with_own_guest(self) -> Self:
        """Adds `own_guest_id` and `is_holder_on_a_stay`."""
        held = HeldGuestId.objects.filter(
            connection=models.OuterRef("connection"),
            object=models.OuterRef("object"),
            source_record_id=models.OuterRef("source_record_id"),
        )
        holders_stays = HeldGuestId.objects.filter(
            connection=models.OuterRef("connection"), guest_id=models.OuterRef("guest_id")
        )
        return self.annotate(
            own_guest_id=models.Subquery(held.values("guest_id")[:1]),
            is_holder_on_a_stay=models.Exists(holders_stays),
        )


class WithheldContact(models.Model):
    """A contact that one record was sent without."""

    KINDS = {
        Kind.EMAIL.value: "email",
        Kind.PHONE.value: "phone",
        Kind.ID_DOCUMENT.value: "id document",
    }
    REASONS = {
        Reason.SHARED.value: "It identifies another person, or one who may be another",
        Reason.PLACEHOLDER.value: "The name is a placeholder",
        Reason.FILLER.value: "It is a filler value",
        Reason.RELAY.value: "It is an online agency's relay address",
        Reason.INVALID.value: "It cannot be read as a phone number",
        Reason.IGNORED.value: "A rule of the tenant ignores it",
    }
    DIFFERENCES = {
        Aspect.FIRST_NAME.value: "another first name",
        Aspect.SURNAME.value: "another surname",
        Aspect.BIRTH_DATE.value: "another birth date",
        Aspect.SEX.value: "another title or gender",
        Aspect.MIDDLE_NAME.value: "another middle name or initial",
        Aspect.GENERATION.value: "a suffix such as Jr on only one of the names",
        Aspect.DOCUMENT.value: "another id document",
        Aspect.ADDRESS.value: "another home address, on a contact that several people use",
        Aspect.TOO_VAGUE.value: "a name that says too little",
        Aspect.SAME_ROOM.value: "both are on one reservation",
        Aspect.MANY_SHARE_IT.value: "so many people use this contact that a name proves nothing",
        Aspect.UNMERGED.value: "a steward has parted them in the engine",
        Aspect.SPENT.value: "that guest has all the records that the engine will join",
    }

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    object = models.ForeignKey(ApaleoObject, models.DO_NOTHING, related_name="withheld")
    role = models.CharField(max_length=32)
    position = models.IntegerField(null=True)
    source_record_id = models.TextField(default="")
    # The record of an earlier version stays in the engine, so an erasure has to find it.
    is_superseded = models.BooleanField(default=False)

    kind = models.CharField(max_length=16, choices=KINDS)
    reason = models.CharField(max_length=16, choices=REASONS)
    guest_id = models.TextField(default="", help_text="Who has the contact; empty if not known.")
    difference = models.CharField(max_length=16, choices=DIFFERENCES, default="")

    own_guest_id: str | None = None
    """The guest who is held for the record that went without."""
    is_holder_on_a_stay = True

    objects = WithheldQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["connection", "guest_id"], name="withheld_by_guest")]

    def __str__(self) -> str:
        return f"{self.slot} is without its {self.get_kind_display()}"

    @property
    def slot(self) -> Slot:
        return Slot(self.role, self.position)

    @property
    def is_with_holder(self) -> bool:
        """Whether the person and the one who has the contact have become one guest since."""
        return bool(self.guest_id) and self.own_guest_id == self.guest_id

    @property
    def present_difference(self) -> str:
        return "" if self.is_with_holder else self.difference
