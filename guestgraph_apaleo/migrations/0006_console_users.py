import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("connections", "0006_fleet"),
        ("guestgraph_apaleo", "0005_fleet"),
    ]

    operations = [
        migrations.CreateModel(
            name="ConnectionLimit",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="limit",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "connections",
                    models.ManyToManyField(related_name="+", to="connections.connection"),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
