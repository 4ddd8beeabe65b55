"""The feed of changes to held guest ids."""

from django.db import models
from django.utils import timezone

from connections.models import Connection
from sync.models.stays import WithStay


class Change(WithStay):
    """Written under the tenant's lock, so a connection's changes commit in the order of ids."""

    class Cause(models.TextChoices):
        SUBMITTED = "SUBMITTED", "A version was submitted"
        ADOPTED = "ADOPTED", "It was taken from the engine's roster"
        MERGED = "MERGED", "The guest was merged into another"
        REFRESHED = "REFRESHED", "The engine split, retired or no longer has the guest"
        DECIDED = "DECIDED", "An operator chose the guest"
        ERASED = "ERASED", "The guest was erased"
        REFILLED = "REFILLED", "The connection was refilled"
        STAY_CHANGED = "STAY_CHANGED", "The stay changed, and the guest did not"
        HELD = "HELD", "No change: a row of an export"

    connection = models.ForeignKey(
        Connection, models.CASCADE, db_index=False, db_constraint=False, related_name="+"
    )
    object_type = models.CharField(max_length=16)
    object_id = models.TextField()
    role = models.CharField(max_length=32)
    position = models.IntegerField(null=True)
    guest_id = models.TextField(help_text="Empty once the slot is released.")
    previous_guest_id = models.TextField()
    status = models.CharField(max_length=16)
    cause = models.CharField(max_length=16, choices=Cause)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["connection", "id"], name="change_in_order")]

    def __str__(self) -> str:
        return f"{self.role} of {self.object_id}: {self.get_cause_display()}"
