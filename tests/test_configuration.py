"""The environment and the database, as the command meets them."""

import stat
from datetime import timedelta

import pytest
from django import db
from django.core.exceptions import ImproperlyConfigured

from guestgraph_apaleo import storage
from guestgraph_apaleo.environment import Environment
from tests.harness import databases


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("15m", 900), ("1h", 3600), ("2d", 172800), ("PT15M", 900)]
)
def test_a_duration_has_a_short_and_an_iso_form(monkeypatch, text, seconds):
    monkeypatch.setenv("RECONCILE_INTERVAL", text)

    assert Environment.read().reconcile_interval == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RECONCILE_INTERVAL", "15"),
        ("RECONCILE_INTERVAL", "0s"),
        ("RECONCILE_OVERLAP", "-PT1H"),
        ("RETENTION", "999999999d"),
        ("REFRESH_CRON", "0 0 31 2 *"),
        ("REFRESH_CRON", "nightly"),
        ("SERVER_PORT", "80808"),
        ("SYNC_ON_BOOT", "perhaps"),
        ("MAX_REQUEST_BYTES", "1MB"),
        ("CONNECTOR_PUBLIC_URL", "connector.example"),
        ("CONNECTOR_PUBLIC_URL", "https://user:s3cr3t@connector.example"),
        ("CONNECTOR_OPS_TOKEN", "s3cr3t-15-chars"),
        ("CONNECTOR_OPS_TOKEN", "  s3cr3t-15-chars  "),
        ("APALEO_API_URL", "https://api.example/booking"),
        ("APALEO_EVENT_TYPES", "reservation.changed"),
        ("ENGINE_SOURCE_SYSTEM", "Apaleo PMS"),
        ("DATABASE_SCHEMA", "a; drop"),
        ("DATABASE_URL", "mysql://user:s3cr3t@host/db"),
        ("DATABASE_URL", "postgresql://user:s3cr3t/x@host/db"),
        ("DATABASE_URL", "postgresql://user:12/s3cr3t@host/db"),
        ("TZ", "Middle/Earth"),
        *(
            (f"{cluster}_WORKERS", count)
            for cluster in ("DELIVERY", "RETRY", "SYNC")
            for count in ("0", "-1", "101", "2.5", "many")
        ),
    ],
)
def test_a_bad_variable_is_one_line_that_names_it(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    with pytest.raises(ImproperlyConfigured, match=f"^{name} must [^\n]*$") as refusal:
        storage.database(Environment.read())

    assert "s3cr3t" not in str(refusal.value)


@pytest.mark.parametrize(
    "name",
    ["CONNECTOR_OPS_TOKEN", "CONNECTOR_ALERT_URLS", "DATABASE_PASSWORD", "DJANGO_SECRET_KEY"],
)
class TestTheFileForm:
    def test_it_gives_the_value(self, monkeypatch, tmp_path, name):
        (tmp_path / "secret").write_bytes("s3cr3t-from-a-file\r\n".encode("utf-8-sig"))
        monkeypatch.setenv(f"{name}_FILE", str(tmp_path / "secret"))
        monkeypatch.setenv(name, "")

        assert getattr(Environment.read(), name.lower()).get_secret_value() == "s3cr3t-from-a-file"

    def test_both_forms_at_once_are_refused(self, monkeypatch, name):
        monkeypatch.setenv(f"{name}_FILE", __file__)
        monkeypatch.setenv(name, "s3cr3t-from-a-variable")

        with pytest.raises(ImproperlyConfigured, match=f"^Set {name} or {name}_FILE, not both.$"):
            Environment.read()

    def test_a_missing_file_is_refused_and_not_quoted(self, monkeypatch, name):
        monkeypatch.setenv(f"{name}_FILE", "s3cr3t-in-the-wrong-variable")

        with pytest.raises(ImproperlyConfigured, match=f"^{name}_FILE .* No such file") as refusal:
            Environment.read()

        assert "s3cr3t" not in str(refusal.value)


def test_an_ops_token_from_a_file_is_checked_too(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("short\n")
    monkeypatch.setenv("CONNECTOR_OPS_TOKEN_FILE", str(tmp_path / "token"))

    with pytest.raises(ImproperlyConfigured, match="must be at least 16 characters"):
        Environment.read()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://role:p%40ss@db:6432/hotels",
        "postgres://role:p%40ss@db:6432/hotels",
        "jdbc:postgresql://db:6432/hotels?user=role&password=p%40ss&currentSchema=apaleo_connector",
    ],
)
def test_each_form_of_the_database_url_is_read(monkeypatch, url):
    monkeypatch.setenv("DATABASE_URL", url)

    found = storage.database(Environment.read())

    parts = [found[name] for name in ("USER", "PASSWORD", "HOST", "PORT", "NAME")]
    assert parts == ["role", "p@ss", "db", 6432, "hotels"]
    assert "currentSchema" not in found["OPTIONS"]


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"RETENTION": "soon"}, "RETENTION must be a duration"),
        ({"CONNECTOR_CONNECTIONS_FILE": "~nobody-at-all/c.yaml"}, "Cannot read the connections"),
        ({"DATABASE_URL": "postgresql://127.0.0.1:1/db?connect_timeout=5s"}, "Cannot use"),
        ({"CONNECTOR_CONNECTIONS_FILE": None}, "CONNECTOR_CONNECTIONS_FILE must name"),
        ({"DATABASE_URL": "postgresql://role:s3cr3t@127.0.0.1:1/db"}, "Cannot use PostgreSQL at"),
        ({"DATABASE_URL": "postgresql://127.0.0.1:1/db?s3cr3t=1"}, "DATABASE_URL must"),
    ],
)
def test_the_command_exits_with_that_line_alone(world, variables, said):
    done = world.command("full_sync", **variables)

    assert done.returncode == 1
    assert done.stderr.startswith(said)
    assert len(done.stderr.splitlines()) == 1
    assert "s3cr3t" not in done.stderr


@pytest.mark.slow
@pytest.mark.real_time
def test_without_a_database_url_state_is_kept_in_a_private_folder(world, tmp_path):
    folder = tmp_path / "state" / "connector"

    done = world.command("full_sync", DATABASE_URL=None, CONNECTOR_DATA_DIR=folder)

    assert done.returncode == 0
    made = [folder, folder / "connector.sqlite3", folder / "django-secret-key"]
    assert [stat.S_IMODE(path.stat().st_mode) for path in made] == [0o700, 0o600, 0o600]


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.postgresql
def test_a_missing_schema_prints_the_statements_that_make_it(world):
    with databases.restricted_database(databases.server_url(), schema=None) as url:
        done = world.command("full_sync", DATABASE_URL=url)

    assert done.returncode == 1
    assert "create schema apaleo_connector authorization" in done.stderr


@pytest.mark.postgresql
def test_every_table_lies_in_the_one_schema(database):
    with db.connection.cursor() as cursor:
        cursor.execute("select distinct schemaname from pg_tables where tableowner = current_user")
        assert cursor.fetchall() == [("apaleo_connector",)]
        cursor.execute("select rolsuper or rolcreatedb from pg_roles where rolname = current_user")
        assert cursor.fetchone() == (False,)
