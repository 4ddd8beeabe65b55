from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0003_tenant_state_moved"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="account_checked_for",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="subscription",
            name="queued_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="subscription",
            name="queued_in",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
    ]
