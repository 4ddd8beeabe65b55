from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("deliveries", "0004_failures_moved")]

    operations = [
        migrations.AddField("inbox", "wait_cause", models.CharField(default="", max_length=16)),
    ]
