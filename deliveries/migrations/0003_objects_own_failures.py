from typing import Any

from django.db import migrations
from django.db.models import Q
from django.utils import timezone


def hand_over(apps: Any, schema_editor: Any) -> None:
    """A delivery that has failed or is dismissed leaves that to its object."""
    deliveries = apps.get_model("deliveries.Delivery").objects
    tried = deliveries.filter(Q(state="DISMISSED") | Q(state="PENDING", attempts__gt=0))
    for delivery in tried.order_by("state", "received_at"):
        row, _ = apps.get_model("sync.ApaleoObject").objects.get_or_create(
            connection_id=delivery.connection_id,
            object_type=delivery.object_type,
            object_id=delivery.object_id,
        )
        row.read_after, row.announced_at = timezone.now(), delivery.received_at
        if delivery.state == "PENDING":
            # One more read, also of a dismissed object: it may have a newer version.
            row.due_at = row.due_at or delivery.next_attempt_at or row.read_after
        elif not row.dismissed_by:
            row.dismissed_by, row.dismissal_reason = (
                delivery.dismissed_by,
                delivery.dismissal_reason,
            )
        if not row.attempts and delivery.attempts:
            row.attempts, row.reason = delivery.attempts, delivery.ignored_because
        row.save()
        deliveries.filter(pk=delivery.pk).update(state="PENDING", target=row)
    deliveries.filter(state="PENDING").update(ignored_because="")
    apps.get_model("deliveries.Inbox").objects.filter(failures__gt=0).update(wait_kind="FAULT")


class Migration(migrations.Migration):
    dependencies = [("deliveries", "0002_jobs"), ("sync", "0005_sync_states")]

    operations = [migrations.RunPython(hand_over)]
