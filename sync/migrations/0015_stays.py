from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sync", "0014_threshold"),
    ]

    operations = [
        migrations.AddField(
            model_name="apaleoobject",
            name="arrival",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="channel_code",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="departure",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="property_id",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="apaleoobject",
            name="stay_status",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="change",
            name="arrival",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="change",
            name="booking_id",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="change",
            name="channel_code",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="change",
            name="departure",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="change",
            name="property_id",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="change",
            name="stay_status",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="erasure",
            name="companion_hashes",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="erasure",
            name="name_hashes",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="erasure",
            name="guest_id",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="erasure",
            name="unsent_places",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="leftguestid",
            name="leads",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="apaleoobject",
            name="state",
            field=models.CharField(
                choices=[
                    ("UNREAD", "Not read yet"),
                    (
                        "DEFERRED",
                        "Waiting a moment, because it was just edited or shares a contact",
                    ),
                    ("SENDING", "Being sent; the engine has not answered yet"),
                    ("SUBMITTED", "Sent"),
                    ("ADOPTED", "The engine had these people already"),
                    ("UNCHANGED", "Its last edit changed no person"),
                    ("REDATED", "Its dates moved, and will be sent with its next edit"),
                    ("CLASHED", "The engine has other people on it; edit it in Apaleo"),
                    ("NOBODY", "Nobody is on it"),
                    ("ERASED", "Because of an erasure, nobody on it is sent"),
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
            model_name="change",
            name="cause",
            field=models.CharField(
                choices=[
                    ("SUBMITTED", "A version was submitted"),
                    ("ADOPTED", "It was taken from the engine's roster"),
                    ("MERGED", "The guest was merged into another"),
                    ("REFRESHED", "The engine split, retired or no longer has the guest"),
                    ("DECIDED", "An operator chose the guest"),
                    ("ERASED", "The guest was erased"),
                    ("REFILLED", "The connection was refilled"),
                    ("STAY_CHANGED", "The stay changed, and the guest did not"),
                    ("HELD", "No change: a row of an export"),
                ],
                max_length=16,
            ),
        ),
    ]
