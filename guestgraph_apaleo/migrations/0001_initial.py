from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("queue", models.CharField(max_length=100, primary_key=True, serialize=False)),
                (
                    "cluster",
                    models.CharField(
                        choices=[("deliveries", "Deliveries"), ("runs", "Runs")], max_length=16
                    ),
                ),
                ("beat_at", models.DateTimeField()),
            ],
        ),
    ]
