"""Credentials that the connections file takes from a variable or another file."""

import os
import re

import pytest
import requests
from django.core.exceptions import ImproperlyConfigured

from connections import config
from connections.config import reader
from tests.connections.test_file import CLEAN, SECOND

SECRET = "s3cr3t-from-elsewhere"
FIELDS = ["engineApiKey", "apaleoClientId", "apaleoClientSecret", "webhookSecret", "readToken"]


@pytest.fixture
def read(tmp_path):
    def read(more="", **fields):
        kept = [line for line in CLEAN.splitlines() if line.split(":")[0].strip() not in fields]
        lines = [*kept, *(f"    {name}: {value}" for name, value in fields.items()), more]
        (tmp_path / "connections.yaml").write_text("\n".join(lines))
        return reader.read(tmp_path / "connections.yaml")["lakeview"].model_dump(by_alias=True)

    return read


def refusal(read, *more, **fields):
    with pytest.raises(ImproperlyConfigured) as refused:
        read(*more, **fields)
    said = str(refused.value).partition("is refused:")[2].strip()
    assert "s3cr3t" not in said
    return said


@pytest.mark.parametrize("field", FIELDS)
def test_a_credential_may_come_from_a_variable_or_a_file(read, tmp_path, monkeypatch, field):
    monkeypatch.setenv("LAKE_SECRET", SECRET)
    (tmp_path / "secret").write_text(SECRET)

    absolute = f'\n      file: "{tmp_path}/secret"'
    for form in ("{env: LAKE_SECRET}", "{file: secret}", absolute):
        assert read(**{field: form})[field] == SECRET


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["", "\n", "\r\n", " \r\n", "\n\n"])
def test_how_the_secret_was_saved_changes_nothing(read, tmp_path, encoding, end):
    (tmp_path / "secret").write_bytes((SECRET + end).encode(encoding))

    assert read(apaleoClientSecret="{file: secret}")["apaleoClientSecret"] == SECRET


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize(
    "typed", ["${s3cr3t_of_the_hotel}", '"${s3cr3t:-x}"', "a-${s3cr3t}-b", '"{env: s3cr3t}"']
)
def test_a_placeholder_is_refused_with_the_form_to_use(read, field, typed):
    assert re.fullmatch(
        f"lakeview: {field} is a placeholder.*{{env: NAME}} or {{file: PATH}}.*",
        refusal(read, **{field: typed}),
    )


@pytest.mark.parametrize(
    ("form", "fault"),
    [
        ("{env: s3cr3t_unset}", "names a variable that is unset or empty"),
        ("{env: EMPTY}", "names a variable that is unset or empty"),
        ("{env: SHORT}", "must be at least 16 characters"),
        ("{env: UNEXPANDED}", "is a placeholder"),
        ("{env: $s3cr3t}", "must be text, {env: NAME} or {file: PATH}"),
        ("{env:s3cr3t}", "with a space after the colon"),
        ("{env: SHORT, file: two-lines}", "must be text"),
        ("{vault: s3cr3t}", "must be text"),
        ("{file: [s3cr3t]}", "must be text"),
        ("{file: }", "must be text"),
        ("[s3cr3t]", "must be text"),
        ("{file: s3cr3t-absent}", "names a file that cannot be read: No such file"),
        ('{file: "s3cr3t\\0"}', "must name a file by a valid path"),
        ("{file: .}", "must name a plain file"),
        ("{file: pipe}", "must name a plain file"),
        ("{file: large}", "at most 64 KiB"),
        ("{file: blank}", "names a file that is empty"),
        ("{file: latin}", "not text in UTF-8"),
        ("{file: two-lines}", "must be at least 16 characters, and usable in a URL"),
    ],
)
def test_a_bad_reference_is_one_fault_that_quotes_nothing(read, tmp_path, monkeypatch, form, fault):
    for name, value in {"EMPTY": "", "SHORT": "s3cr3t", "UNEXPANDED": f"${{{SECRET}}}"}.items():
        monkeypatch.setenv(name, value)
    files = {"large": "x" * 70_000, "blank": " \n", "latin": "s3cr3té", "two-lines": f"{SECRET}\nx"}
    for name, content in files.items():
        (tmp_path / name).write_text(content, "latin-1")
    os.mkfifo(tmp_path / "pipe")

    [line] = refusal(read, webhookSecret=form).splitlines()

    assert line.startswith("lakeview: webhookSecret ")
    assert fault in line


def test_only_a_credential_may_be_a_reference(read, monkeypatch):
    monkeypatch.setenv("LAKE_SECRET", SECRET)

    assert "tenantLabel must be one line" in refusal(read, tenantLabel="{env: LAKE_SECRET}")


@pytest.mark.parametrize(
    ("token", "alpine", "fault"),
    [
        ("ops-s3cr3t-0123456789", "", "lakeview: readToken is the same as the ops token"),
        (
            "hook-s3cr3t-5f0c21",
            "",
            "lakeview: readToken is the same as the webhookSecret of lakeview",
        ),
        (
            "hook-s3cr3t-alpine",
            "",
            "alpine: webhookSecret is the same as the readToken of lakeview",
        ),
        (SECRET, SECRET, "alpine: readToken is the same as that of lakeview"),
        (
            SECRET,
            "hook-s3cr3t-5f0c21",
            "alpine: readToken is the same as the webhookSecret of lakeview",
        ),
    ],
)
def test_a_read_token_opens_nothing_else(read, settings, monkeypatch, token, alpine, fault):
    settings.OPS_TOKEN = "ops-s3cr3t-0123456789"
    monkeypatch.setenv("LAKE_TOKEN", token)
    second = SECOND.replace("5f0c21", "alpine") + (f"    readToken: {alpine}" if alpine else "")

    assert refusal(read, second, readToken="{env: LAKE_TOKEN}") == fault


def test_each_reading_takes_a_rotated_secret(read, tmp_path, settings):
    settings.CONNECTIONS_FILE = tmp_path / "connections.yaml"
    (tmp_path / "secret").write_text(SECRET)
    read(webhookSecret="{file: secret}")
    before = config.Loaded.from_file()

    (tmp_path / "secret").write_text(f"{SECRET}-rotated")
    after = config.Loaded.from_file(before)

    assert after.configs["lakeview"].webhook_secret == f"{SECRET}-rotated"
    assert after.fingerprint != before.fingerprint


@pytest.mark.slow
@pytest.mark.real_time
def test_a_reload_takes_a_rotated_read_token(world, tmp_path):
    def opens(token):
        url, headers = (
            f"{served.url}/connections/lakeview/changes",
            {"Authorization": f"Bearer {token}"},
        )
        return requests.get(url, headers=headers, timeout=60).ok

    world.secrets.add(SECRET)
    (tmp_path / "token").write_text(f"{SECRET}\n")
    world.change("lakeview", readToken={"file": "token"})
    served = world.serve("--only", "web")
    assert opens(SECRET)

    (tmp_path / "token").write_text(f"{SECRET}-rotated\n")
    assert served.api("POST", "/reload").json()["reloaded"]

    assert (opens(SECRET), opens(f"{SECRET}-rotated")) == (False, True)
