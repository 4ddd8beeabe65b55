from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0005_sync_state_moved"),
    ]

    operations = [
        migrations.AddField(
            model_name="subscription", name="account", field=models.TextField(default="")
        ),
        migrations.AddField(
            model_name="subscription", name="left_in_accounts", field=models.JSONField(default=list)
        ),
        migrations.AddField(
            model_name="connection",
            name="paused_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="connection",
            name="paused_by",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="connection",
            name="throttled_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="subscription",
            name="missing_event_types",
            field=models.JSONField(default=list),
        ),
    ]
