import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0006_fleet"),
        ("sync", "0005_sync_states"),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("object_type", models.CharField(max_length=16)),
                ("object_id", models.TextField()),
                ("role", models.CharField(max_length=32)),
                ("position", models.IntegerField(null=True)),
                ("guest_id", models.TextField(help_text="Empty once the slot is released.")),
                ("previous_guest_id", models.TextField()),
                ("status", models.CharField(max_length=16)),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("SUBMITTED", "A version was submitted"),
                            ("ADOPTED", "It was taken from the engine's roster"),
                            ("MERGED", "The guest was merged into another"),
                            ("REFRESHED", "The engine split, retired or no longer has the guest"),
                            ("DECIDED", "An operator chose the guest"),
                            ("ERASED", "The guest was erased"),
                            ("REFILLED", "The connection was refilled"),
                            ("HELD", "No change: a row of an export"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("object_type", models.CharField(max_length=16)),
                ("object_id", models.TextField()),
                ("source_record_ids", models.JSONField(default=list)),
                ("portrait", models.JSONField(default=list)),
                ("companions", models.JSONField(default=list)),
                ("keyed_by", models.CharField(default="", max_length=64)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="LeftGuestId",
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
                    "cause",
                    models.CharField(
                        choices=[
                            ("DELETED", "Deleted"),
                            ("EMPTIED", "Emptied"),
                            ("ANONYMISED", "Anonymised"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name": "guest id left in the engine",
                "verbose_name_plural": "guest ids left in the engine",
            },
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="claimed_people",
            field=models.CharField(default="", max_length=32),
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="fresh_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="fresh_version",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="heldguestid",
            name="is_placeholder",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="heldguestid",
            name="owner_at_decision",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="syncstate",
            name="changes_pruned_through",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tenantstate",
            name="dropped_through",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="tenantstate",
            name="erasure_key",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="apaleoobject",
            name="state",
            field=models.CharField(
                choices=[
                    ("UNREAD", "Not read yet"),
                    ("DEFERRED", "Just edited; it is read again in a moment"),
                    ("SENDING", "Being sent; the engine has not answered yet"),
                    ("SUBMITTED", "Submitted"),
                    ("ADOPTED", "The engine already held these people"),
                    ("UNCHANGED", "Its newest version changed no person"),
                    (
                        "REDATED",
                        "Its dates moved without a new version; the next version carries them",
                    ),
                    (
                        "CLASHED",
                        "The engine has other people under this version; edit it in Apaleo",
                    ),
                    ("NOBODY", "Nobody is on it"),
                    ("ERASED", "Everyone on it is erased, so it is not sent"),
                    ("REFUSED", "The engine refused it"),
                    ("UNREADABLE", "Apaleo failed to give it"),
                    ("GONE", "Apaleo does not have it"),
                    ("ELSEWHERE", "It is at none of this connection's properties"),
                ],
                default="UNREAD",
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="apaleoobject",
            index=models.Index(
                condition=models.Q(("state", "CLASHED")),
                fields=["connection", "state"],
                name="object_clashed",
            ),
        ),
        migrations.AddIndex(
            model_name="merge",
            index=models.Index(fields=["connection", "survivor"], name="merge_by_survivor"),
        ),
        migrations.AddConstraint(
            model_name="merge",
            constraint=models.UniqueConstraint(
                fields=("connection", "absorbed"), name="merged_once"
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="connection",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="connections.connection",
            ),
        ),
        migrations.AddField(
            model_name="erasure",
            name="connection",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="connections.connection",
            ),
        ),
        migrations.AddField(
            model_name="leftguestid",
            name="connection",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="connections.connection",
            ),
        ),
        migrations.AddField(
            model_name="leftguestid",
            name="object",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="left",
                to="sync.apaleoobject",
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["connection", "id"], name="change_in_order"),
        ),
        migrations.AddIndex(
            model_name="erasure",
            index=models.Index(fields=["connection", "object_id"], name="erasure_by_object"),
        ),
        migrations.AddIndex(
            model_name="leftguestid",
            index=models.Index(fields=["connection", "id"], name="left_in_order"),
        ),
        migrations.AddIndex(
            model_name="leftguestid",
            index=models.Index(fields=["connection", "guest_id"], name="left_by_guest"),
        ),
        migrations.AddConstraint(
            model_name="leftguestid",
            constraint=models.UniqueConstraint(
                fields=("connection", "source_record_id"), name="left_once"
            ),
        ),
    ]
