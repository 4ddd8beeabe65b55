from typing import Any

from django.db import migrations, models


def fill_subscriptions(apps: Any, schema_editor: Any) -> None:
    """A connection that has left the file is from now on shown with its subscription's account."""
    for subscription in apps.get_model("connections.Subscription").objects.all():
        if "HealthcheckFailed" in subscription.reason:
            subscription.cause = "UNREACHABLE"
        subscription.account = subscription.account or subscription.connection.account.upper()
        subscription.save()


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0006_fleet"),
    ]

    operations = [
        migrations.CreateModel(
            name="Instance",
            fields=[
                ("id", models.CharField(max_length=16, primary_key=True, serialize=False)),
                ("host", models.TextField()),
                ("seen_at", models.DateTimeField()),
                ("fingerprint", models.CharField(max_length=16)),
                ("connection_names", models.JSONField(default=list)),
                ("read_at", models.DateTimeField()),
                ("reload_requested", models.BooleanField(default=False)),
                (
                    "refusal",
                    models.TextField(default="", help_text="Why its last reload changed nothing."),
                ),
            ],
            options={
                "ordering": ["host", "id"],
            },
        ),
        migrations.AddField(
            model_name="connection",
            name="entry_hash",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="subscription",
            name="cause",
            field=models.CharField(
                default="", help_text="Of its last failed attempt.", max_length=16
            ),
        ),
        migrations.RunPython(fill_subscriptions),
    ]
