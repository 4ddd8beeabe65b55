"""Where state is kept: the database's settings and the generated Django key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from guestgraph_apaleo.environment import Environment

# The JDBC driver's names for libpq's options.
JDBC_OPTIONS = {"ApplicationName": "application_name", "connectTimeout": "connect_timeout"}


def database(env: Environment) -> dict[str, Any]:
    if env.database_url:
        backend = postgresql(env.database_url.get_secret_value(), env)
    else:
        backend = {
            "ENGINE": "guestgraph_apaleo.backends.sqlite",
            "NAME": private_file(env, "connector.sqlite3", ""),
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30},
        }

    # Keep connections open with no pool: psycopg's does not survive a django-q2 worker's fork.
    return backend | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def label(database: dict[str, Any], schema: str) -> str:
    if "HOST" not in database:
        return f'SQLite at "{database["NAME"]}"'
    address = f"{database['HOST']}:{database['PORT']}/{database['NAME']}"
    return f"PostgreSQL at {address}, schema {schema}"


def postgresql(text: str, env: Environment) -> dict[str, Any]:
    try:
        url = urlsplit(text.strip().removeprefix("jdbc:"))
        port = url.port or 5432
        name = unquote(url.path.strip("/"))
        has_unescaped_password = "@" in name or url.fragment
        if url.scheme not in ("postgresql", "postgres") or not name or has_unescaped_password:
            raise ValueError
    except ValueError:
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgresql://user:password@host:5432/database, "
            "with any / ? or # in the password percent-encoded."
        ) from None

    options = {JDBC_OPTIONS.get(key, key): value for key, value in parse_qsl(url.query)}
    options.pop("currentSchema", None)
    if options.pop("ssl", "") == "true":
        options.setdefault("sslmode", "verify-full")

    user = options.pop("user", unquote(url.username or ""))
    password = options.pop("password", unquote(url.password or ""))
    host = options.pop("host", unquote(url.hostname or ""))
    if env.database_password:
        password = env.database_password.get_secret_value()

    # Imported here, so that a start on SQLite does not pay for it.
    from psycopg import pq

    unknown = options.keys() - {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
    if unknown:
        # Anything but a plain word could be part of a password.
        advice = "".join(f"; take out {option}" for option in sorted(unknown) if option.isalpha())
        raise ImproperlyConfigured(f"DATABASE_URL must have only libpq's parameters{advice}.")

    return {
        "ENGINE": "guestgraph_apaleo.backends.postgresql",
        "HOST": host,
        "PORT": port,
        "NAME": name,
        "USER": env.database_username or user,
        "PASSWORD": password,
        "OPTIONS": {"connect_timeout": 5, "tcp_user_timeout": 30_000} | options,
    }


def secret_key(env: Environment) -> str:
    if env.django_secret_key:
        return env.django_secret_key.get_secret_value()
    return private_file(env, "django-secret-key", secrets.token_urlsafe(48)).read_text()


def private_file(env: Environment, name: str, first_content: str) -> Path:
    """A file in the data folder that only this user reads, made whole or not at all."""
    folder = env.connector_data_dir.resolve()
    try:
        if not (folder / name).exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                draft.write(first_content)
                draft.flush()
                os.link(draft.name, folder / name)
    except OSError as fault:
        raise ImproperlyConfigured(
            f'CONNECTOR_DATA_DIR must be a writable folder: "{folder}": {fault.strerror}.'
        ) from None
    return folder / name
