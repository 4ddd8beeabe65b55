from typing import Any

from django.db import migrations

CAUSES = {"GONE": "DELETED", "NOBODY": "EMPTIED"}
COPIED = ["connection_id", "object_id", "role", "position", "guest_id", "source_record_id"]


def note_left(apps: Any, schema_editor: Any) -> None:
    left = apps.get_model("sync.LeftGuestId")
    for state, cause in CAUSES.items():
        slots = apps.get_model("sync.HeldGuestId").objects.filter(object__state=state)
        rows = (left(cause=cause, **values) for values in slots.values(*COPIED))
        left.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)


def tell_dates_from_people(apps: Any, schema_editor: Any) -> None:
    """A booking counted as clashed also when only its dates had moved, which is no fault."""
    objects = apps.get_model("sync.ApaleoObject").objects
    objects.filter(state="CLASHED", object_type="booking").update(state="REDATED")


class Migration(migrations.Migration):
    dependencies = [("sync", "0006_fleet")]

    operations = [migrations.RunPython(note_left), migrations.RunPython(tell_dates_from_people)]
