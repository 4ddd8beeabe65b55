from typing import Any

from django.db import migrations, models


def date_dismissals(apps: Any, schema_editor: Any) -> None:
    """Their time was not kept. The last read that was asked for came before it."""
    dismissed = apps.get_model("sync.ApaleoObject").objects.exclude(dismissed_by="")
    of_unknown_version = dismissed.filter(state="UNREADABLE", due_at=None)
    of_unknown_version.update(dismissed_through=models.F("read_after"))


class Migration(migrations.Migration):
    dependencies = [("sync", "0012_fewer_tenant_fields")]

    operations = [
        migrations.AddField("run", "wait_cause", models.CharField(default="", max_length=16)),
        migrations.AddField(
            "syncstate", "last_failure_cause", models.CharField(default="", max_length=16)
        ),
        migrations.AddField("apaleoobject", "dismissed_through", models.DateTimeField(null=True)),
        migrations.RunPython(date_dismissals),
    ]
