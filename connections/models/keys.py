"""Which engine keys each connection may write with, and so whose tenant a key is."""

from django.db import models

from connections.models.connection import Connection


class KeyUse(models.Model):
    """The connection was the first to use this key, or an operator has confirmed it."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="+")
    # An entry that is turned into another hotel's keeps its name.
    account = models.TextField()
    key_hash = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key_hash", "connection", "account"], name="key_once")
        ]

    def __str__(self) -> str:
        return f"A key of {self.connection_id}"
