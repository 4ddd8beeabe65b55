"""The log of what operators did."""

from django.contrib.admin.models import LogEntry


class Action(LogEntry):
    """Also carries the console's two permissions, since Django keeps each on some model."""

    class Meta:
        proxy = True
        default_permissions = ()
        permissions = [
            ("view_console", "Can look at the console"),
            ("operate", "Can use the console's actions"),
        ]
