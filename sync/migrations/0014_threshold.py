from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sync", "0013_causes_and_dismissals"),
    ]

    operations = [
        migrations.AddField(
            model_name="tenantstate",
            name="is_raise_refused",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="tenantstate",
            name="has_other_source",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="tenantstate",
            name="threshold_before_raise",
            field=models.IntegerField(null=True),
        ),
        migrations.AlterField(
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
                    ("ADDRESS", "another home address, on a contact that several people use"),
                    ("TOO_VAGUE", "a name that says too little"),
                    ("SAME_ROOM", "both are on one reservation"),
                    ("MANY_SHARE_IT", "so many people use this contact that a name proves nothing"),
                    ("UNMERGED", "a steward has parted them in the engine"),
                    ("SPENT", "that guest has all the records that the engine will join"),
                ],
                default="",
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
                    ("INVALID", "It cannot be read as a phone number"),
                    ("IGNORED", "A rule of the tenant ignores it"),
                ],
                max_length=16,
            ),
        ),
    ]
