"""PostgreSQL, in one schema and with a deadline for each answer."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

import psycopg
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db.backends.postgresql import base
from psycopg.pq import TransactionStatus

log = logging.getLogger(__name__)

# Seconds. A proxy can keep a session open and silent, which no timeout of TCP or the server ends.
DEADLINE = 20
HEALTH_CHECK_DEADLINE = 2
# Seconds for which a passed health check counts, so that a burst of requests shares one.
HEALTHY_FOR = 0.25
# Set after connecting, since PgBouncer refuses them as options. The timeout frees the locks of a
# session that lost its client in the middle of a transaction.
SESSION = """select set_config('search_path', %s, false),
    set_config('idle_in_transaction_session_timeout', '15s', false)"""


class DatabaseWrapper(base.DatabaseWrapper):
    deadline: float | None = DEADLINE
    healthy_until = 0.0

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        wait = connection.wait

        def wait_until_the_deadline(gen: Any, interval: float = 0.1, timeout: Any = None) -> Any:
            try:
                return wait(gen, interval, timeout or self.deadline)
            except Exception:
                if connection.pgconn.transaction_status != TransactionStatus.ACTIVE:
                    raise
            connection.close()
            log.error("the database gave no answer in time, so that session is closed")
            raise psycopg.OperationalError("no answer in time")

        connection.wait = wait_until_the_deadline
        return connection

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute(SESSION, [settings.DATABASE_SCHEMA])

    def close_if_health_check_failed(self) -> None:
        if self.connection and not self.health_check_done and time.monotonic() > self.healthy_until:
            super().close_if_health_check_failed()
            self.healthy_until = time.monotonic() + HEALTHY_FOR if self.connection else 0.0
        self.health_check_done = True

    def is_usable(self) -> bool:
        """Not if it stayed read-only after a failover, or a pooler has swapped its session."""
        try:
            with self.waiting_at_most(HEALTH_CHECK_DEADLINE):
                query = "select current_schema(), current_setting('transaction_read_only')"
                answer = self.connection.execute(query).fetchone()
        except psycopg.Error:
            return False
        return bool(answer == (settings.DATABASE_SCHEMA, "off"))

    @contextmanager
    def waiting_at_most(self, seconds: float | None) -> Iterator[None]:
        before = self.deadline
        self.deadline = seconds
        try:
            yield
        finally:
            self.deadline = before

    @contextmanager
    def migrating(self) -> Iterator[None]:
        """Instances that start together queue here, so that only the first one migrates."""
        schema = settings.DATABASE_SCHEMA
        with self.cursor() as cursor, self.waiting_at_most(None):
            cursor.execute(
                "select current_setting('search_path'), current_user,"
                " has_schema_privilege(current_schema(), 'create')"
            )
            path, role, writable = cursor.fetchone()
            if path != schema:
                raise ImproperlyConfigured(
                    f"The session does not stay in the schema {schema}. Put a pooler such as "
                    "PgBouncer in session mode."
                )
            if not writable:
                raise ImproperlyConfigured(
                    f"The schema {schema} is missing, or is not owned by the role {role}. As a "
                    f"superuser, run: create role {role} login password '...'; "
                    f"create schema {schema} authorization {role};"
                )

            lock_id = crc32(schema.encode())
            cursor.execute("select pg_advisory_lock(%s)", [lock_id])
            cursor.execute("set idle_in_transaction_session_timeout = 0")
            try:
                yield
            finally:
                cursor.execute("select pg_advisory_unlock(%s)", [lock_id])
                cursor.execute(SESSION, [schema])
