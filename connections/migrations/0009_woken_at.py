from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("connections", "0008_account_once")]

    operations = [
        migrations.AddField(
            "connection",
            "woken_at",
            models.DateTimeField(help_text="Its last start, change or resume.", null=True),
        ),
    ]
