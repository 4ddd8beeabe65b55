"""django-q2's ORM broker, made to sit out a database outage. The sweep reports the outage."""

import time
from contextlib import suppress
from typing import Any

from django import db
from django_q.brokers.orm import ORM
from django_q.models import OrmQ


class PatientBroker(ORM):  # type: ignore[misc]
    @staticmethod
    def get_connection(list_key: str | None = None) -> Any:
        """django-q2's connects at once, so a cluster could not start during an outage."""
        db.close_old_connections()
        return OrmQ.objects

    def dequeue(self) -> Any:
        """On an error django-q2 would take no task for 10 s."""
        try:
            return super().dequeue()
        except db.Error:
            time.sleep(1)
            return None

    def delete(self, task_id: int) -> None:
        """On an error its monitor would die and print the error's text. A task may come twice."""
        with suppress(db.Error):
            super().delete(task_id)
