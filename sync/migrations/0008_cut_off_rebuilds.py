from typing import Any

from django.db import migrations


def have_rosters_read_again(apps: Any, schema_editor: Any) -> None:
    """A rebuild of the digests began by deleting the notes of withheld contacts.

    A refresh reads the roster of each slot that has no `guest_updated_at`, and restores them.
    """
    rebuilding = apps.get_model("sync.TenantState").objects.filter(rebuild_cursor__isnull=False)
    slots = apps.get_model("sync.HeldGuestId").objects
    slots.filter(connection__in=rebuilding.values("connection")).update(guest_updated_at="")


class Migration(migrations.Migration):
    dependencies = [("sync", "0007_left_guest_ids")]

    operations = [migrations.RunPython(have_rosters_read_again)]
