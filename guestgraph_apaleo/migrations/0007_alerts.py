from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("guestgraph_apaleo", "0006_console_users"),
    ]

    operations = [
        migrations.CreateModel(
            name="QueuedAlert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(max_length=100)),
                ("kind", models.CharField(max_length=16)),
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("queued_at", models.DateTimeField()),
                ("due_at", models.DateTimeField()),
                ("attempts", models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Trouble",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("failing_since", models.DateTimeField()),
                ("well_since", models.DateTimeField(null=True)),
                (
                    "seen_at",
                    models.DateTimeField(help_text="When a watcher last judged the connection."),
                ),
                ("told", models.BooleanField(default=False)),
            ],
        ),
    ]
