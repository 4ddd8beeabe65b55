import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0002_contacts_and_tenant"),
        ("sync", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TenantState",
            fields=[
                (
                    "connection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="tenant",
                        serialize=False,
                        to="connections.connection",
                    ),
                ),
                ("bindings", models.JSONField(default=list)),
                ("bound_at", models.DateTimeField(null=True)),
                ("account", models.TextField(default="")),
                ("source_system", models.TextField(default="")),
                ("stopped_binding", models.CharField(default="", max_length=64)),
                ("stop_reason", models.TextField(default="")),
                ("lacks_objects", models.BooleanField(default=False)),
                ("may_adopt", models.BooleanField(default=True)),
                ("keyed_by", models.CharField(default="", max_length=64)),
                ("keyed_at", models.DateTimeField(null=True)),
                ("rebuild_cursor", models.JSONField(null=True)),
                ("review_threshold", models.IntegerField(null=True)),
                ("reviews_since", models.DateTimeField(null=True)),
                ("recent_reviews", models.BigIntegerField(default=0)),
                ("recent_records_with_reviews", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="contacts_withheld",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="guests_attached",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="guests_created",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="guests_merged",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="reviews_queued",
            field=models.BigIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("keeper", models.CharField(max_length=32)),
                (
                    "likeness",
                    models.TextField(help_text="The keeper's, and the same on all their contacts."),
                ),
                ("first_on", models.TextField()),
                ("rivals", models.TextField(help_text="One likeness on each line.")),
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
                "indexes": [
                    models.Index(fields=["connection", "keeper"], name="contact_by_keeper")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("digest", "connection"), name="contact_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Merge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("absorbed", models.TextField()),
                ("survivor", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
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
                "indexes": [models.Index(fields=["connection", "at"], name="merge_by_time")],
            },
        ),
        migrations.CreateModel(
            name="WithheldContact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("role", models.CharField(max_length=32)),
                ("position", models.IntegerField(null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("EMAIL", "email"),
                            ("PHONE", "phone"),
                            ("ID_DOCUMENT", "id document"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("SHARED", "It identifies another person, or one who may be another"),
                            ("PLACEHOLDER", "The name is a placeholder"),
                            ("FILLER", "It is a filler value"),
                        ],
                        max_length=16,
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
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
                        related_name="withheld",
                        to="sync.apaleoobject",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["connection", "digest"], name="withheld_by_digest")
                ],
            },
        ),
    ]
