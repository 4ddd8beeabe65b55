from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery, TextField, Value
from django.db.models.functions import Coalesce


def name_the_records(apps: Any, schema_editor: Any) -> None:
    """A withheld contact used to name only its slot. The held guest id has that slot's record."""
    withheld = apps.get_model("sync.WithheldContact").objects
    held = apps.get_model("sync.HeldGuestId").objects.filter(
        connection=OuterRef("connection"), object=OuterRef("object"), role=OuterRef("role")
    )
    for rows, slots in (
        (withheld.filter(position=None), held),
        (withheld.exclude(position=None), held.filter(position=OuterRef("position"))),
    ):
        record_id = Subquery(slots.values("source_record_id")[:1])
        rows.update(source_record_id=Coalesce(record_id, Value(""), output_field=TextField()))


class Migration(migrations.Migration):
    dependencies = [("sync", "0009_people")]

    operations = [migrations.RunPython(name_the_records)]
