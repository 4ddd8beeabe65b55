from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("sync", "0011_current_entry")]

    operations = [
        migrations.RemoveField("tenantstate", "bound_at"),
        migrations.RemoveField("tenantstate", "dropped_through"),
        migrations.RemoveField("tenantstate", "stopped_binding"),
    ]
