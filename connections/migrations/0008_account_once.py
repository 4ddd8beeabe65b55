from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("connections", "0007_current_entry")]

    operations = [migrations.RemoveField("connection", "account")]
