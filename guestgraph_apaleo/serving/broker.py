"""django-q2's ORM broker, made to keep order, to beat, and to sit out a database outage."""

import time
from contextlib import suppress
from typing import Any

from django import db
from django.conf import settings
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_q.brokers.orm import ORM
from django_q.conf import Conf
from django_q.models import OrmQ

# Asked many times a second, where building it in the ORM would be half of an idle `serve`'s work.
FIRST = (
    'select id, payload from django_q_ormq where "key" like %s and "lock" <= %s'
    ' order by "key", id limit 1'
)


def key_prefix() -> str:
    """A cluster deletes tasks that another Django key has signed, so each key has its queues."""
    return salted_hmac("queues", settings.SECRET_KEY).hexdigest()[:8] + "/"


class Broker(ORM):  # type: ignore[misc]
    def __init__(self, list_key: str) -> None:
        super().__init__(key_prefix() + list_key)

    @staticmethod
    def get_connection(list_key: str | None = None) -> Any:
        """django-q2's connects at once, so a cluster could not start during an outage."""
        return OrmQ.objects

    def note_poll(self) -> None:
        """Called whenever the cluster has room for a task."""

    def dequeue(self) -> list[tuple[int, str]]:
        """By rank, then oldest first. django-q2's has no order, and rests 10 s after an error."""
        now = timezone.now()
        try:
            self.note_poll()
            with db.connection.cursor() as cursor:
                cursor.execute(
                    FIRST, [f"{self.list_key}%", db.connection.ops.adapt_datetimefield_value(now)]
                )
                first = cursor.fetchone()
            if first:
                waiting = OrmQ.objects.filter(pk=first[0], lock__lte=now)
                return [first] if waiting.update(lock=self.timeout(first)) else []
            time.sleep(Conf.POLL)
        except db.Error:
            db.connection.close()
            time.sleep(1)
        return []

    def delete(self, task_id: int) -> None:
        """On an error its monitor would die and print the error's text. A task may come twice."""
        db.close_old_connections()
        with suppress(db.Error):
            super().delete(task_id)
