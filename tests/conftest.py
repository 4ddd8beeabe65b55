import gc
import logging
import os

import pytest
from django import db
from django.apps import apps
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import transaction
from django.db.backends.signals import connection_created

from connections import startup
from guestgraph_apaleo.logs import LineFormatter
from tests.harness import databases, leaks
from tests.harness.world import World

# Filled by migrations, and the same for every test.
FIXED_TABLES = ("auth_group", "auth_permission", "django_content_type")


def pytest_configure():
    # A real `serve` can still check such a hash, which it could not with another hasher.
    PBKDF2PasswordHasher.iterations = 1
    connection_created.connect(commit_without_waiting_for_the_disk)


def commit_without_waiting_for_the_disk(connection, **kwargs):
    if connection.vendor == "sqlite":
        connection.connection.execute("pragma synchronous = off")
    else:
        connection.connection.execute("set synchronous_commit = off")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests also wait."""
    return os.cpu_count() + 1


def pytest_report_header():
    if databases.server_url():
        return "database: PostgreSQL, as a role that owns only its schema"
    return "database: SQLite (set TEST_DATABASE_URL, or start Docker, for PostgreSQL)"


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("postgresql") and not databases.server_url():
            item.add_marker(pytest.mark.skip(reason="needs PostgreSQL"))


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    """The restricted role cannot create a database, so `tests.settings` had one made for it."""
    with django_db_blocker.unblock():
        startup.migrate()
    # What is loaded by now stays, so the garbage collector need not walk it again and again.
    gc.freeze()


@pytest.fixture
def database(django_db_setup, django_db_blocker):
    """Real commits, since threads and other processes must see them."""
    with django_db_blocker.unblock():
        empty_database()
        yield


def empty_database():
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    statements = [f'delete from "{name}"' for name in tables if not name.startswith(FIXED_TABLES)]
    if db.connection.vendor == "postgresql":
        statements = ["; ".join(statements)]
    with transaction.atomic(), db.connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


class Log(logging.Handler):
    def __init__(self):
        super().__init__()
        self.setFormatter(LineFormatter())
        self.text = ""

    def emit(self, record):
        self.text += self.format(record) + "\n"


@pytest.fixture
def log():
    handler = Log()
    logging.getLogger().addHandler(handler)
    yield handler
    logging.getLogger().removeHandler(handler)


@pytest.fixture
def world(request, database, tmp_path, log):
    """Afterwards, the logs and the database are searched for anything private."""
    real_time = bool(request.node.get_closest_marker("real_time"))
    with World(tmp_path, real_time) as world:
        yield world
        world.apaleo.heal()
        world.engine.heal()
    output = [text for process in world.processes for text in (process.stdout, process.stderr)]
    written = "\n".join([log.text, *output, leaks.database_text()])
    assert leaks.found_in(written, leaks.private_values(world)) == []
    assert not [text for text in output if "Traceback" in text]
