from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("connections", "0006_fleet"), ("sync", "0008_cut_off_rebuilds")]

    operations = [
        migrations.RemoveField("tenantstate", "keyed_by"),
        migrations.RemoveField("tenantstate", "keyed_at"),
        migrations.CreateModel(
            name="Marks",
            fields=[
                ("claim", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "tenant",
                    models.CharField(
                        help_text="A digest of the engine's address and key.", max_length=64
                    ),
                ),
                ("pairs", models.JSONField(default=list)),
                ("open_until", models.DateTimeField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="withheldcontact",
            name="withheld_by_digest",
        ),
        migrations.RemoveField(
            model_name="erasure",
            name="companions",
        ),
        migrations.RemoveField(
            model_name="erasure",
            name="keyed_by",
        ),
        migrations.RemoveField(
            model_name="erasure",
            name="portrait",
        ),
        migrations.RemoveField(
            model_name="tenantstate",
            name="erasure_key",
        ),
        migrations.RemoveField(
            model_name="tenantstate",
            name="rebuild_cursor",
        ),
        migrations.RemoveField(
            model_name="tenantstate",
            name="recent_records_with_reviews",
        ),
        migrations.RemoveField(
            model_name="tenantstate",
            name="recent_reviews",
        ),
        migrations.RemoveField(
            model_name="tenantstate",
            name="reviews_since",
        ),
        migrations.RemoveField(
            model_name="withheldcontact",
            name="digest",
        ),
        migrations.AddField(
            model_name="erasure",
            name="entry_hashes",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="erasure",
            name="salt",
            field=models.CharField(default="", max_length=32),
        ),
        migrations.AddField(
            model_name="tenantstate",
            name="most_records",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="withheldcontact",
            name="difference",
            field=models.CharField(
                choices=[
                    ("FIRST_NAME", "another first name"),
                    ("SURNAME", "another surname"),
                    ("BIRTH_DATE", "another birth date"),
                    ("SEX", "another title or gender"),
                    ("MIDDLE_NAME", "another middle name or initial"),
                    ("GENERATION", "a suffix such as Jr on only one of the names"),
                    ("DOCUMENT", "another id document"),
                    ("TOO_VAGUE", "a name that says too little"),
                    ("SAME_ROOM", "both are on one reservation"),
                    ("MANY_SHARE_IT", "so many people use this contact that a name proves nothing"),
                    ("UNMERGED", "a steward has unmerged them in the engine"),
                ],
                default="",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="withheldcontact",
            name="guest_id",
            field=models.TextField(
                default="", help_text="Who has the contact; empty if not known."
            ),
        ),
        migrations.AddField(
            model_name="withheldcontact",
            name="is_superseded",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="withheldcontact",
            name="source_record_id",
            field=models.TextField(default=""),
        ),
        migrations.AlterField(
            model_name="apaleoobject",
            name="state",
            field=models.CharField(
                choices=[
                    ("UNREAD", "Not read yet"),
                    (
                        "DEFERRED",
                        "Just edited, or behind another object; it is read again in a moment",
                    ),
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
        migrations.AlterField(
            model_name="withheldcontact",
            name="reason",
            field=models.CharField(
                choices=[
                    ("SHARED", "It identifies another person, or one who may be another"),
                    ("PLACEHOLDER", "The name is a placeholder"),
                    ("FILLER", "It is a filler value"),
                    ("RELAY", "It is an online agency's relay address"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="withheldcontact",
            index=models.Index(fields=["connection", "guest_id"], name="withheld_by_guest"),
        ),
        migrations.AddIndex(
            model_name="marks",
            index=models.Index(fields=["tenant", "open_until"], name="marks_by_tenant"),
        ),
        migrations.DeleteModel(
            name="Contact",
        ),
    ]
