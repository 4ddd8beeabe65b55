import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0004_jobs"),
        ("deliveries", "0001_initial"),
        ("sync", "0004_jobs"),
    ]

    operations = [
        migrations.RenameModel(
            old_name="Tally",
            new_name="HourlyCount",
        ),
        migrations.RemoveIndex(
            model_name="delivery",
            name="delivery_by_state",
        ),
        migrations.RenameField(
            model_name="delivery",
            old_name="reason",
            new_name="ignored_because",
        ),
        migrations.RenameField(
            model_name="inbox",
            old_name="pause_reason",
            new_name="wait_reason",
        ),
        migrations.RenameField(
            model_name="inbox",
            old_name="paused_until",
            new_name="waits_until",
        ),
        migrations.AddField(
            model_name="delivery",
            name="target",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="sync.apaleoobject",
            ),
        ),
        migrations.AddField(
            model_name="inbox",
            name="queued_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="inbox",
            name="queued_in",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="inbox",
            name="wait_kind",
            field=models.CharField(
                choices=[("FAULT", "Fault"), ("THROTTLED", "Throttled"), ("SLOW", "Slow")],
                default="",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="state",
            field=models.CharField(
                choices=[
                    ("PENDING", "Pending"),
                    ("PROCESSED", "Processed"),
                    ("IGNORED", "Ignored"),
                ],
                default="PENDING",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="inbox",
            name="failures",
            field=models.IntegerField(default=0, help_text="Since it last got ahead."),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["state", "connection", "target"], name="delivery_by_target"),
        ),
    ]
