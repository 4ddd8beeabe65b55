from typing import Any

from django.db import migrations, models


def fill_flags(apps: Any, schema_editor: Any) -> None:
    tenants = apps.get_model("sync.TenantState").objects
    tenants.filter(dropped_through__isnull=False).update(is_refilling=True)

    states = apps.get_model("sync.SyncState").objects
    missed_guests = states.filter(last_refresh_error__contains="does not know")
    missed_guests.update(last_refresh_cause="UNKNOWN_GUESTS")


class Migration(migrations.Migration):
    dependencies = [("sync", "0010_withheld_records")]

    operations = [
        migrations.AddField(
            "syncstate", "last_refresh_cause", models.CharField(default="", max_length=16)
        ),
        migrations.AddField("tenantstate", "is_refilling", models.BooleanField(default=False)),
        migrations.RunPython(fill_flags),
    ]
