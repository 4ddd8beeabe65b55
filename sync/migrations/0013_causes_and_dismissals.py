from typing import Any

from django.db import migrations, models

STATES = [
    ("UNREAD", "Not read yet"),
    ("DEFERRED", "Waiting a moment, because it was just edited or shares a contact"),
    ("SENDING", "Being sent; the engine has not answered yet"),
    ("SUBMITTED", "Sent"),
    ("ADOPTED", "The engine had these people already"),
    ("UNCHANGED", "Its last edit changed no person"),
    ("REDATED", "Its dates moved, and will be sent with its next edit"),
    ("CLASHED", "The engine has other people on it; edit it in Apaleo"),
    ("NOBODY", "Nobody is on it"),
    ("ERASED", "Everyone on it is erased, so it is not sent"),
    ("REFUSED", "The engine refused it"),
    ("UNREADABLE", "Apaleo failed to give it"),
    ("GONE", "Apaleo does not have it"),
    ("ELSEWHERE", "It is at none of this connection's properties"),
]


def date_dismissals(apps: Any, schema_editor: Any) -> None:
    """Their time was not kept. The last read that was asked for came before it."""
    dismissed = apps.get_model("sync.ApaleoObject").objects.exclude(dismissed_by="")
    of_unknown_version = dismissed.filter(state="UNREADABLE", due_at=None)
    of_unknown_version.update(dismissed_through=models.F("read_after"))


def mark_runs_with_retries(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("sync.Run").objects
    runs.filter(last_error__startswith="Refused records").update(has_left_retries=True)


class Migration(migrations.Migration):
    dependencies = [("sync", "0012_fewer_tenant_fields")]

    operations = [
        migrations.AddField("run", "wait_cause", models.CharField(default="", max_length=16)),
        migrations.AddField(
            "syncstate", "last_failure_cause", models.CharField(default="", max_length=16)
        ),
        migrations.AddField("apaleoobject", "dismissed_through", models.DateTimeField(null=True)),
        migrations.AddField("run", "has_left_retries", models.BooleanField(default=False)),
        migrations.AlterField(
            "apaleoobject",
            "state",
            models.CharField(choices=STATES, default="UNREAD", max_length=16),
        ),
        migrations.RunPython(date_dismissals),
        migrations.RunPython(mark_runs_with_retries),
    ]
