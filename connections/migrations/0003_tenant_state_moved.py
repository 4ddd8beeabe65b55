from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("connections", "0002_contacts_and_tenant"), ("sync", "0003_tenant_states")]

    operations = [
        migrations.RemoveField(model_name="connection", name=name)
        for name in ("adopted_any", "may_adopt", "synced_account")
    ]
