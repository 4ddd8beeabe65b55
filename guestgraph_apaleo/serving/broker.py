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

# It runs many times a second. Building it in the ORM would be half of an idle `serve`'s work.
FIRST_TASK = (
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
        try:
            self.note_poll()
            return self.take_first_task()
        except db.Error:
            db.connection.close()
            time.sleep(1)
            return []

    def take_first_task(self) -> list[tuple[int, str]]:
        now = timezone.now()
        parameters = [f"{self.list_key}%", db.connection.ops.adapt_datetimefield_value(now)]
        with db.connection.cursor() as cursor:
            cursor.execute(FIRST_TASK, parameters)
            task = cursor.fetchone()
        if task is None:
            time.sleep(Conf.POLL)
            return []

        # Another instance may be taking the same task. Only one of the two updates succeeds.
        if_untaken = OrmQ.objects.filter(pk=task[0], lock__lte=now)
        if if_untaken.update(lock=self.timeout(task)):
            return [task]
        return []

    def delete(self, task_id: int) -> None:
        """On an error its monitor would die and print the error's text. A task may come twice."""
        db.close_old_connections()
        with suppress(db.Error):
            super().delete(task_id)
