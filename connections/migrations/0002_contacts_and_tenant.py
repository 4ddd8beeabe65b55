from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="contacts_withheld",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="connection",
            name="guests_attached",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="connection",
            name="guests_created",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="connection",
            name="guests_merged",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="connection",
            name="properties_taken",
            field=models.JSONField(default=dict, null=True),
        ),
        migrations.AddField(
            model_name="connection",
            name="reviews_queued",
            field=models.BigIntegerField(default=0),
        ),
    ]
