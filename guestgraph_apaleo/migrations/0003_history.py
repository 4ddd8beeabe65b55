from typing import Any

from django.db import migrations


def name_the_model(apps: Any, schema_editor: Any) -> None:
    """An action with no content type is on a connection, whose history finds it only with one."""
    actions = apps.get_model("admin.LogEntry").objects.filter(content_type=None)
    if actions.exists():
        content_type, _ = apps.get_model("contenttypes.ContentType").objects.get_or_create(
            app_label="connections", model="connection"
        )
        actions.update(content_type=content_type)


class Migration(migrations.Migration):
    dependencies = [("guestgraph_apaleo", "0002_console")]

    operations = [migrations.RunPython(name_the_model, migrations.RunPython.noop)]
