"""Who keeps each contact, and from whom it was withheld. Values and names are keyed digests."""

from django.db import models

from connections.models import Connection
from sync.mapping import contacts, ledger
from sync.mapping.versions import Slot
from sync.models.objects import ApaleoObject


class Contact(models.Model):
    """A stored entry of `sync.mapping.ledger`."""

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    digest = models.CharField(max_length=32)
    keeper = models.CharField(max_length=32)
    likeness = models.TextField(help_text="The keeper's, and the same on all their contacts.")
    first_on = models.TextField()
    rivals = models.TextField(help_text="One likeness on each line.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["digest", "connection"], name="contact_once")
        ]
        indexes = [models.Index(fields=["connection", "keeper"], name="contact_by_keeper")]

    def __str__(self) -> str:
        return f"A contact first seen on {self.first_on}"


class WithheldContact(models.Model):
    """A contact that a slot of the last submitted version was sent without."""

    KINDS = {
        contacts.Kind.EMAIL.value: "email",
        contacts.Kind.PHONE.value: "phone",
        contacts.Kind.ID_DOCUMENT.value: "id document",
    }
    REASONS = {
        ledger.Reason.SHARED.value: "It identifies another person, or one who may be another",
        ledger.Reason.PLACEHOLDER.value: "The name is a placeholder",
        ledger.Reason.FILLER.value: "It is a filler value",
    }

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    object = models.ForeignKey(ApaleoObject, models.DO_NOTHING, related_name="withheld")
    role = models.CharField(max_length=32)
    position = models.IntegerField(null=True)
    kind = models.CharField(max_length=16, choices=KINDS)
    reason = models.CharField(max_length=16, choices=REASONS)
    digest = models.CharField(max_length=32)

    class Meta:
        indexes = [models.Index(fields=["connection", "digest"], name="withheld_by_digest")]

    def __str__(self) -> str:
        return f"{self.slot} is without its {self.get_kind_display()}"

    @property
    def slot(self) -> Slot:
        return Slot(self.role, self.position)
