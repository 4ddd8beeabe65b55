import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0004_jobs"),
        ("sync", "0003_tenant_states"),
    ]

    operations = [
        migrations.CreateModel(
            name="SyncState",
            fields=[
                (
                    "connection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="sync_state",
                        serialize=False,
                        to="connections.connection",
                    ),
                ),
                ("synced_property_ids", models.JSONField(default=list)),
                ("full_sync_requested_at", models.DateTimeField(null=True)),
                ("full_sync_reason", models.TextField(default="")),
                ("next_run_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_ended_at", models.DateTimeField(null=True)),
                ("last_failure", models.TextField(default="")),
                ("failures", models.IntegerField(default=0)),
                ("last_full_sync_at", models.DateTimeField(null=True)),
                ("last_reconcile_at", models.DateTimeField(null=True)),
                ("last_activity_at", models.DateTimeField(null=True)),
                ("unannounced_streak", models.IntegerField(default=0)),
                ("refresh_scheduled_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_refresh_at", models.DateTimeField(null=True)),
                ("last_refresh_error", models.TextField(default="")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveIndex(
            model_name="apaleoobject",
            name="object_due",
        ),
        migrations.RemoveIndex(
            model_name="apaleoobject",
            name="object_failing",
        ),
        migrations.RenameField(
            model_name="apaleoobject",
            old_name="owed_at",
            new_name="read_after",
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="announced_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="cancelled_by",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="run",
            name="failures",
            field=models.IntegerField(default=0, help_text="Since it last got ahead."),
        ),
        migrations.AddField(
            model_name="run",
            name="queued_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="queued_in",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="run",
            name="wait_kind",
            field=models.CharField(
                choices=[("FAULT", "Fault"), ("THROTTLED", "Throttled"), ("SLOW", "Slow")],
                default="",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="wait_reason",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="run",
            name="waits_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="run",
            name="rate",
            field=models.FloatField(help_text="Per second, in its latest slice.", null=True),
        ),
        migrations.AddIndex(
            model_name="apaleoobject",
            index=models.Index(
                condition=models.Q(("read_after__isnull", False)),
                fields=["connection", "due_at"],
                name="object_unsettled",
            ),
        ),
    ]
