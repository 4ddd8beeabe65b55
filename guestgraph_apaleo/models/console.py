"""The log of what operators did, and which connections a user is limited to."""

from typing import Any

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.db import models

from connections.models import Connection


class Action(LogEntry):
    """Also carries the console's two permissions, since Django keeps each on some model."""

    class Meta:
        proxy = True
        default_permissions = ()
        permissions = [
            ("view_console", "Can look at the console"),
            ("operate", "Can use the console's actions"),
        ]


class ConnectionLimit(models.Model):
    """A user without a limit sees every connection. A limit outlives its last connection."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="limit"
    )
    connections = models.ManyToManyField(Connection, related_name="+")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Connections of {self.user}"

    @classmethod
    def names_for(cls, user: Any) -> list[str] | None:
        if user.is_superuser:
            return None

        names = list(cls.objects.filter(user=user.pk).values_list("connections", flat=True))
        if not names:
            return None
        # A limit that has no connections gives a single null.
        return [name for name in names if name]
