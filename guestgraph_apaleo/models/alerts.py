"""What the watcher remembers, so that a restart or a second instance repeats and loses nothing."""

from django.db import models


class Trouble(models.Model):
    """One spell of a connection being FAILING."""

    name = models.CharField(primary_key=True, max_length=200)
    failing_since = models.DateTimeField()
    well_since = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(help_text="When a watcher last judged the connection.")
    told = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class QueuedAlert(models.Model):
    """A message that one channel has yet to take."""

    # The channel's position and scheme. Its URL is a secret, and may be corrected meanwhile.
    channel = models.CharField(max_length=100)
    kind = models.CharField(max_length=16)
    title = models.TextField()
    body = models.TextField()
    queued_at = models.DateTimeField()
    due_at = models.DateTimeField()
    attempts = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.title
