from typing import Any

import django.contrib.admin.models
from django.db import migrations

PERMISSIONS = [
    ("view_console", "Can look at the console"),
    ("operate", "Can use the console's actions"),
]


def add_groups(apps: Any, schema_editor: Any) -> None:
    """Django makes permissions only after the last migration, so these two are made here."""
    content_type, _ = apps.get_model("contenttypes.ContentType").objects.get_or_create(
        app_label="guestgraph_apaleo", model="action"
    )
    view, operate = (
        apps.get_model("auth.Permission").objects.get_or_create(
            content_type=content_type, codename=codename, defaults={"name": name}
        )[0]
        for codename, name in PERMISSIONS
    )
    for name, granted in {"Viewer": [view], "Operator": [view, operate]}.items():
        group, _ = apps.get_model("auth.Group").objects.get_or_create(name=name)
        group.permissions.add(*granted)


class Migration(migrations.Migration):
    dependencies = [
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("guestgraph_apaleo", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Action",
            fields=[],
            options={
                "permissions": PERMISSIONS,
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("admin.logentry",),
            managers=[("objects", django.contrib.admin.models.LogEntryManager())],
        ),
        migrations.RunPython(add_groups, migrations.RunPython.noop),
    ]
