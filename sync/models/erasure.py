"""Who must not be sent again, and which guests Apaleo has left behind in the engine."""

from django.db import models
from django.utils import timezone

from connections.models import Connection
from sync.mapping.versions import Key, Slot
from sync.models.objects import ApaleoObject


class Erasure(models.Model):
    """One erased person on one object. It names the object, so that it outlives a refill."""

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    object_type = models.CharField(max_length=16)
    object_id = models.TextField()
    guest_id = models.TextField(default="")
    source_record_ids = models.JSONField(default=list)
    # If the person was never sent from the object: the role, position and version of each entry.
    unsent_places = models.JSONField(default=list)
    # Salted hashes of the person's whole entry in Apaleo. Empty once that entry has changed, or
    # if the person had left the object already.
    entry_hashes = models.JSONField(default=list)
    # For a tenant that lacks them: salted hashes of the companions as they were last sent, and of
    # those of their names that were unlike the erased person's.
    companion_hashes = models.JSONField(default=list)
    name_hashes = models.JSONField(default=list)
    salt = models.CharField(max_length=32, default="")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["connection", "object_id"], name="erasure_by_object")]

    def __str__(self) -> str:
        return f"A person erased from {self.key}"

    @property
    def key(self) -> Key:
        return Key(self.object_type, self.object_id)

    def replaces(self, earlier: "Erasure") -> bool:
        """Whether it erases the same person from the object again."""
        return not set(self.source_record_ids).isdisjoint(earlier.source_record_ids)


class LeftGuestId(models.Model):
    """The guest that a slot had before Apaleo dropped the person. The engine still has them."""

    class Cause(models.TextChoices):
        DELETED = "DELETED"
        EMPTIED = "EMPTIED"
        ANONYMISED = "ANONYMISED"

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    object = models.ForeignKey(ApaleoObject, models.DO_NOTHING, related_name="left")
    role = models.CharField(max_length=32)
    position = models.IntegerField(null=True)
    guest_id = models.TextField()
    source_record_id = models.TextField()
    cause = models.CharField(max_length=16, choices=Cause)
    # Some of the guest's other slots, from a refill until the guest is found by one of them.
    leads = models.JSONField(null=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "guest id left in the engine"
        verbose_name_plural = "guest ids left in the engine"
        constraints = [
            models.UniqueConstraint(fields=["connection", "source_record_id"], name="left_once")
        ]
        indexes = [
            models.Index(fields=["connection", "id"], name="left_in_order"),
            models.Index(fields=["connection", "guest_id"], name="left_by_guest"),
        ]

    def __str__(self) -> str:
        return f"{self.slot} had {self.guest_id}"

    @property
    def slot(self) -> Slot:
        return Slot(self.role, self.position)
