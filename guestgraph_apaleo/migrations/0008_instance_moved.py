from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("guestgraph_apaleo", "0007_alerts"),
    ]

    operations = [
        migrations.DeleteModel(
            name="Instance",
        ),
    ]
