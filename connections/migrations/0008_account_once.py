from django.db import migrations


class Migration(migrations.Migration):
    # That migration reads the account.
    dependencies = [("connections", "0007_current_entry"), ("sync", "0003_tenant_states")]

    operations = [migrations.RemoveField("connection", "account")]
