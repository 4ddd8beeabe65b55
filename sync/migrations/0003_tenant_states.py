from typing import Any

from django.db import migrations


def add_tenant_states(apps: Any, schema_editor: Any) -> None:
    """With no binding and no key, each is checked and rebuilt before it next submits."""
    for connection in apps.get_model("connections.Connection").objects.all():
        apps.get_model("sync.TenantState").objects.create(
            connection=connection,
            account=connection.synced_account,
            may_adopt=connection.may_adopt,
        )


class Migration(migrations.Migration):
    dependencies = [("sync", "0002_contacts_and_tenant")]

    operations = [migrations.RunPython(add_tenant_states)]
