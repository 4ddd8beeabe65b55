"""Throw-away PostgreSQL databases, each with a role that owns one schema and nothing else."""

import atexit
import os
import secrets
from contextlib import contextmanager, nullcontext
from urllib.parse import urlsplit

import psycopg


def server_url():
    """A superuser's URL: TEST_DATABASE_URL, else a container's. None means SQLite."""
    if "TEST_DATABASE_URL" not in os.environ:
        # Set for pytest's workers too, so that they share one container.
        os.environ["TEST_DATABASE_URL"] = container_url()
    return os.environ["TEST_DATABASE_URL"] or None


def container_url():
    import docker

    try:
        docker.from_env(timeout=3).ping()
    except (docker.errors.DockerException, OSError):
        return ""
    from testcontainers.postgres import PostgresContainer

    container = PostgresContainer("postgres:17", driver=None).start()
    atexit.register(container.stop)
    return container.get_connection_url()


@contextmanager
def restricted_database(server, schema="apaleo_connector"):
    """Gives the DATABASE_URL of the restricted role. With `schema=None` it has no schema."""
    name, password = f"apaleo_test_{secrets.token_hex(6)}", secrets.token_hex(12)
    url = urlsplit(server)._replace(path=f"/{name}")
    with psycopg.connect(server, autocommit=True) as superuser:
        superuser.execute(f"create role {name} login password '{password}'")
        superuser.execute(f"create database {name}")
    try:
        with psycopg.connect(url.geturl(), autocommit=True) as superuser:
            superuser.execute("revoke all on schema public from public")
            if schema:
                superuser.execute(f"create schema {schema} authorization {name}")
        yield url._replace(netloc=f"{name}:{password}@{url.netloc.rpartition('@')[2]}").geturl()
    finally:
        with psycopg.connect(server, autocommit=True) as superuser:
            superuser.execute(f"drop database {name} with (force)")
            superuser.execute(f"drop role {name}")


def with_port(url, port):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{parts.netloc.rpartition('@')[0]}@127.0.0.1:{port}").geturl()


@contextmanager
def read_only_sessions(server, role, but_pid=0):
    """As in a failover: the role's sessions end, and those that begin meanwhile stay read-only."""
    others = "from pg_stat_activity where usename = %s and pid <> %s"
    with psycopg.connect(server, autocommit=True) as superuser:
        superuser.execute(f"alter role {role} set default_transaction_read_only = on")
        try:
            superuser.execute(f"select pg_terminate_backend(pid, 5000) {others}", [role, but_pid])
            yield
        finally:
            superuser.execute(f"alter role {role} reset default_transaction_read_only")


def of_its_own():
    """A context that gives a new restricted database's URL, or None where there is no server."""
    return restricted_database(server_url()) if server_url() else nullcontext()
