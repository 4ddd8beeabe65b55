import uuid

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
            name="ApaleoObject",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("dismissed_by", models.TextField(default="")),
                ("dismissal_reason", models.TextField(default="")),
                (
                    "object_type",
                    models.CharField(
                        choices=[("reservation", "reservation"), ("booking", "booking")],
                        max_length=16,
                    ),
                ),
                ("object_id", models.TextField()),
                ("booking_id", models.TextField(default="")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("UNREAD", "Not read yet"),
                            ("DEFERRED", "Just edited; it is read again in a moment"),
                            ("SENDING", "Being sent; the engine has not answered yet"),
                            ("SUBMITTED", "Submitted"),
                            ("ADOPTED", "The engine already held these people"),
                            ("UNCHANGED", "Its newest version changed no person"),
                            (
                                "CLASHED",
                                "Changed without a new version; the next version carries it",
                            ),
                            ("NOBODY", "Nobody is on it"),
                            ("REFUSED", "The engine refused it"),
                            ("UNREADABLE", "Apaleo failed to give it"),
                            ("GONE", "Apaleo does not have it"),
                            ("ELSEWHERE", "It is at none of this connection's properties"),
                        ],
                        default="UNREAD",
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("seen_at", models.DateTimeField(null=True)),
                ("newest_modified", models.DateTimeField(null=True)),
                ("claim", models.UUIDField(null=True)),
                ("claimed_version", models.TextField(default="")),
                ("claimed_hash", models.CharField(default="", max_length=32)),
                ("hash", models.CharField(default="", max_length=32)),
                ("submitted_version", models.TextField(default="")),
                ("submitted_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("owed_at", models.DateTimeField(null=True)),
                ("attempts", models.IntegerField(default=0)),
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
                "verbose_name": "object",
            },
        ),
        migrations.CreateModel(
            name="HeldGuestId",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("role", models.CharField(max_length=32)),
                ("position", models.IntegerField(null=True)),
                ("guest_id", models.TextField()),
                ("source_record_id", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[("ACTIVE", "Active"), ("SPLIT", "Split"), ("RETIRED", "Retired")],
                        default="ACTIVE",
                        max_length=16,
                    ),
                ),
                ("current_guest_ids", models.JSONField(null=True)),
                ("guest_updated_at", models.TextField(default="")),
                ("decided_by", models.TextField(default="")),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "connection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="connections.connection",
                    ),
                ),
                (
                    "object",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="held",
                        to="sync.apaleoobject",
                    ),
                ),
            ],
            options={
                "verbose_name": "held guest id",
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("lease_token", models.UUIDField(editable=False, null=True)),
                ("lease_until", models.DateTimeField(editable=False, null=True)),
                ("versions_submitted", models.BigIntegerField(default=0)),
                ("records_submitted", models.BigIntegerField(default=0)),
                ("duplicates", models.BigIntegerField(default=0)),
                ("flagged_for_review", models.BigIntegerField(default=0)),
                ("errors", models.BigIntegerField(default=0)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("FULL", "full sync"),
                            ("RECONCILE", "reconciliation"),
                            ("REFRESH", "refresh"),
                        ],
                        max_length=16,
                    ),
                ),
                ("started_by", models.TextField()),
                ("why", models.TextField(default="")),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("SUCCEEDED", "Succeeded"), ("FAILED", "Failed")],
                        default="",
                        max_length=16,
                    ),
                ),
                ("last_error", models.TextField(default="")),
                ("cursor", models.JSONField(null=True)),
                ("property_ids", models.JSONField(default=list)),
                ("began_at", models.DateTimeField(null=True)),
                ("began_at_apaleo", models.DateTimeField(null=True)),
                ("reservations_seen", models.BigIntegerField(default=0)),
                ("bookings_seen", models.BigIntegerField(default=0)),
                ("unannounced", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(null=True)),
                (
                    "rate",
                    models.FloatField(
                        help_text="Per second, since a process last took the run.", null=True
                    ),
                ),
                ("progressed_at", models.DateTimeField(null=True)),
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
        ),
        migrations.CreateModel(
            name="SyncPoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("property_id", models.TextField()),
                ("modified_through", models.DateTimeField()),
                ("last_full_sync_at", models.DateTimeField(null=True)),
                ("last_reconcile_at", models.DateTimeField(null=True)),
                (
                    "connection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sync_points",
                        to="connections.connection",
                    ),
                ),
            ],
            options={
                "ordering": ["property_id"],
            },
        ),
        migrations.AddIndex(
            model_name="apaleoobject",
            index=models.Index(fields=["booking_id", "connection"], name="object_by_booking"),
        ),
        migrations.AddIndex(
            model_name="apaleoobject",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["connection", "due_at"],
                name="object_due",
            ),
        ),
        migrations.AddIndex(
            model_name="apaleoobject",
            index=models.Index(
                condition=models.Q(("attempts__gt", 0)),
                fields=["connection", "attempts"],
                name="object_failing",
            ),
        ),
        migrations.AddIndex(
            model_name="apaleoobject",
            index=models.Index(
                condition=models.Q(("state", "NOBODY")),
                fields=["connection", "state"],
                name="object_nobody",
            ),
        ),
        migrations.AddConstraint(
            model_name="apaleoobject",
            constraint=models.UniqueConstraint(
                fields=("connection", "object_id", "object_type"), name="object_once"
            ),
        ),
        migrations.AddIndex(
            model_name="heldguestid",
            index=models.Index(fields=["connection", "object"], name="held_by_object"),
        ),
        migrations.AddIndex(
            model_name="heldguestid",
            index=models.Index(fields=["connection", "guest_id"], name="held_by_guest"),
        ),
        migrations.AddIndex(
            model_name="heldguestid",
            index=models.Index(
                condition=models.Q(("status", "ACTIVE"), _negated=True),
                fields=["connection", "id"],
                name="held_split",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["connection", "started_at"], name="run_by_start"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("finished_at__isnull", True)),
                fields=["connection", "kind"],
                name="run_open",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("finished_at__isnull", True), models.Q(("kind", "REFRESH"), _negated=True)
                ),
                fields=("connection",),
                name="one_walk",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at__isnull", True), ("kind", "REFRESH")),
                fields=("connection",),
                name="one_refresh",
            ),
        ),
        migrations.AddConstraint(
            model_name="syncpoint",
            constraint=models.UniqueConstraint(
                fields=("connection", "property_id"), name="point_once"
            ),
        ),
    ]
