import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("versions_submitted", models.BigIntegerField(default=0)),
                ("records_submitted", models.BigIntegerField(default=0)),
                ("duplicates", models.BigIntegerField(default=0)),
                ("flagged_for_review", models.BigIntegerField(default=0)),
                ("errors", models.BigIntegerField(default=0)),
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("tenant_label", models.TextField()),
                ("account", models.TextField()),
                ("property_ids", models.JSONField(default=list)),
                ("webhook_secret_hash", models.CharField(max_length=64)),
                (
                    "account_check",
                    models.CharField(
                        choices=[
                            ("UNCHECKED", "Unchecked"),
                            ("CONFIRMED", "Confirmed"),
                            ("FORBIDDEN", "Forbidden"),
                            ("MISMATCH", "Mismatch"),
                        ],
                        default="UNCHECKED",
                        max_length=16,
                    ),
                ),
                ("unknown_property_ids", models.JSONField(default=list)),
                ("synced_account", models.TextField(default="")),
                ("synced_property_ids", models.JSONField(default=list)),
                ("may_adopt", models.BooleanField(default=True)),
                ("adopted_any", models.BooleanField(default=False)),
                ("full_sync_owed_at", models.DateTimeField(null=True)),
                ("full_sync_owed_reason", models.TextField(default="")),
                ("full_sync_held_back", models.BooleanField(default=False)),
                ("last_walk_ended_at", models.DateTimeField(null=True)),
                ("last_walk_error", models.TextField(default="")),
                ("refresh_scheduled_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_full_sync_at", models.DateTimeField(null=True)),
                ("last_reconcile_at", models.DateTimeField(null=True)),
                ("last_refresh_at", models.DateTimeField(null=True)),
                ("last_refresh_error", models.TextField(default="")),
                ("last_activity_at", models.DateTimeField(null=True)),
                ("unannounced_streak", models.IntegerField(default=0)),
                ("last_error_at", models.DateTimeField(null=True)),
                ("last_error_where", models.CharField(default="", max_length=16)),
                ("last_error_reason", models.TextField(default="")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Subscription",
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
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("ACTIVE", "Active"),
                            ("MISSING", "Missing"),
                            ("REMOVED", "Removed"),
                            ("UNKNOWN", "Unknown"),
                        ],
                        default="UNKNOWN",
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("hook_ids", models.JSONField(default=list)),
                ("event_types", models.JSONField(default=list)),
                ("checked_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("attempts", models.IntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
