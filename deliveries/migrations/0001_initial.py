import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("connections", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Inbox",
            fields=[
                ("lease_token", models.UUIDField(editable=False, null=True)),
                ("lease_until", models.DateTimeField(editable=False, null=True)),
                (
                    "connection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="connections.connection",
                    ),
                ),
                ("failures", models.IntegerField(default=0)),
                ("paused_until", models.DateTimeField(null=True)),
                ("pause_reason", models.TextField(default="")),
                ("ignored", models.BigIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("dismissed_by", models.TextField(default="")),
                ("dismissal_reason", models.TextField(default="")),
                ("event_id", models.TextField()),
                ("event_type", models.TextField()),
                ("object_type", models.CharField(default="", max_length=16)),
                ("object_id", models.TextField(default="")),
                ("property_id", models.TextField(default="")),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("PENDING", "Pending"),
                            ("PROCESSED", "Processed"),
                            ("IGNORED", "Ignored"),
                            ("DISMISSED", "Dismissed"),
                        ],
                        default="PENDING",
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("attempts", models.IntegerField(default=0)),
                ("next_attempt_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("claim", models.UUIDField(null=True)),
                (
                    "connection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="connections.connection",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(fields=["connection", "object_id"], name="delivery_by_object"),
                    models.Index(fields=["connection", "id"], name="delivery_by_connection"),
                    models.Index(
                        fields=["state", "connection", "next_attempt_at"], name="delivery_by_state"
                    ),
                    models.Index(
                        condition=models.Q(("finished_at__isnull", False)),
                        fields=["finished_at"],
                        name="delivery_finished",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("connection", "event_id"), name="delivery_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hour", models.DateTimeField()),
                ("processed", models.IntegerField(default=0)),
                (
                    "failed",
                    models.IntegerField(
                        default=0, help_text="Attempts, so a delivery may count often."
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="connections.connection",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("connection", "hour"), name="tally_once")
                ],
            },
        ),
    ]
