from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("guestgraph_apaleo", "0003_history"),
    ]

    operations = [
        migrations.AlterField(
            model_name="heartbeat",
            name="cluster",
            field=models.CharField(
                choices=[
                    ("deliveries", "Deliveries"),
                    ("retry", "Slow connections"),
                    ("sync", "Runs"),
                ],
                max_length=16,
            ),
        ),
    ]
