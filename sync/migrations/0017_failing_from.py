from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sync", "0016_hashes_of_the_erased"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="failing_from",
            field=models.DateTimeField(help_text="Unless it gets ahead by then.", null=True),
        ),
        migrations.AlterField(
            model_name="marks",
            name="tenant",
            field=models.CharField(help_text="A digest of the engine's key.", max_length=64),
        ),
    ]
