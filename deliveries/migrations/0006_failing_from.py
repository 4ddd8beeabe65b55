from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0005_causes"),
    ]

    operations = [
        migrations.AddField(
            model_name="inbox",
            name="failing_from",
            field=models.DateTimeField(help_text="Unless it gets ahead by then.", null=True),
        ),
    ]
