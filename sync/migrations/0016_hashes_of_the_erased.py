"""An object's hashes covered those who were erased from it. The next read makes new ones."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef


def drop_hashes(apps: Any, schema_editor: Any) -> None:
    erasures = apps.get_model("sync", "Erasure").objects.filter(
        connection=OuterRef("connection"),
        object_type=OuterRef("object_type"),
        object_id=OuterRef("object_id"),
    )
    objects = apps.get_model("sync", "ApaleoObject").objects.filter(Exists(erasures))
    objects.update(hash="", claimed_hash="", claimed_people="")


class Migration(migrations.Migration):
    dependencies = [("sync", "0015_stays")]

    operations = [migrations.RunPython(drop_hashes)]
