from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0009_woken_at"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="property_countries",
            field=models.JSONField(default=dict),
        ),
    ]
