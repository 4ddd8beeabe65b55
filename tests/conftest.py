import itertools
import logging
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django import db
from django.apps import apps
from django.db import transaction
from django.utils import timezone

from connections import startup
from guestgraph_apaleo.logs import LineFormatter
from tests.harness import databases, leaks
from tests.harness.world import World

# Filled by migrations, and the same for every test.
FIXED_TABLES = ("auth_group", "auth_permission", "django_content_type")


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


@pytest.fixture
def database(django_db_setup, django_db_blocker):
    """Real commits, since threads and other processes must see them."""
    with django_db_blocker.unblock():
        empty_database()
        yield


def empty_database():
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    with transaction.atomic(), db.connection.cursor() as cursor:
        for table in tables:
            if not table.startswith(FIXED_TABLES):
                cursor.execute(f'delete from "{table}"')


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
def world(database, tmp_path, log):
    """Afterwards, the logs and the database are searched for anything private."""
    with World(tmp_path) as world:
        yield world
        world.apaleo.heal()
        world.engine.heal()
    output = [text for process in world.processes for text in (process.stdout, process.stderr)]
    written = "\n".join([log.text, *output, leaks.database_text()])
    assert leaks.found_in(written, leaks.private_values(world)) == []
    assert not [text for text in output if "Traceback" in text]


@pytest.fixture
def stopped_world(world, monkeypatch):
    """The connector shares Apaleo's stopped clock, so a slow machine lets no term run out."""
    clock, ticks = world.apaleo.clock, itertools.count()
    clock.freeze()
    clock.advance(1.25 - clock.time() % 1)

    def now(tz):
        # Never twice the same: the connector orders reads and requests for them by this clock.
        return clock.now() + timedelta(microseconds=next(ticks))

    # `timezone.now` itself is bound early, as the default of several fields.
    monkeypatch.setattr(timezone, "datetime", SimpleNamespace(now=now))
    world.shares_clock = True
    return world
