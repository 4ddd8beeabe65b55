from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("guestgraph_apaleo", "0004_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Instance",
            fields=[
                ("id", models.CharField(max_length=16, primary_key=True, serialize=False)),
                ("host", models.TextField()),
                ("seen_at", models.DateTimeField()),
                ("fingerprint", models.CharField(max_length=16)),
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
    ]
