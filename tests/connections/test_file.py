import pytest
from django.core.exceptions import ImproperlyConfigured
from hypothesis import given, settings
from hypothesis import strategies as st

from connections.config import reader
from connections.config.reader import Reader

CLEAN = """\
connections:
  lakeview:
    tenantLabel: Hôtels du Léman
    engineBaseUrl: https://engine.example
    engineApiKey: 0042
    apaleoAccount: LAKE
    apaleoClientId: LAKE-SP-1
    apaleoClientSecret: s3cr3t-value
    apaleoPropertyIds: [NO, 010]
    webhookSecret: hook-s3cr3t-5f0c21
"""
SECOND = CLEAN.removeprefix("connections:\n").replace("lakeview", "alpine")


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "connections.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader.read(path)

    return read


def test_every_value_is_text_as_typed(read):
    config = read(CLEAN)["lakeview"]

    assert (config.engine_api_key, config.apaleo_property_ids) == ("0042", ("NO", "010"))
    assert config.tenant_label == "Hôtels du Léman"
    assert "s3cr3t" not in repr(config)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n").rstrip(),
        CLEAN.replace("s3cr3t-value", "s3cr3t-value\N{NO-BREAK SPACE}"),
        CLEAN.replace("engine.example", "engine.example/"),
        f"---\n# Our hotels\n{CLEAN}",
    ],
)
def test_how_the_file_was_saved_changes_nothing(read, saved):
    assert dict(read(saved)["lakeview"]) == dict(read(CLEAN)["lakeview"])


@pytest.mark.parametrize(
    "line", ["apaleoPropertyIds: []", "apaleoPropertyIds:", "apaleoPropertyIds: ~"]
)
def test_no_property_list_means_every_property(read, line):
    config = read(CLEAN.replace("apaleoPropertyIds: [NO, 010]", line))["lakeview"]

    assert config.covers("ANY")


def test_a_connection_can_take_fields_from_another(read):
    shared = CLEAN.replace("lakeview:", "lakeview: &first")

    configs = read(f"{shared}  alpine:\n    <<: *first\n    webhookSecret: another-hook-5f0c21\n")

    assert (configs["alpine"].apaleo_account, configs["alpine"].webhook_secret) == (
        "LAKE",
        "another-hook-5f0c21",
    )


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (CLEAN.replace("    apaleoAccount: LAKE\n", ""), "lakeview: apaleoAccount is missing"),
        (CLEAN.replace("    apaleoPropertyIds", "#"), "lakeview: apaleoPropertyIds is missing"),
        (CLEAN.replace("  lakeview:\n", ""), "the fields need a connection's name above them"),
        (CLEAN.replace("hook-s3cr3t-5f0c21", "${s3cr3t}"), "webhookSecret is a placeholder"),
        (CLEAN + "    Xk9s3cr3tQ:\n", "the entry (line 11) is unknown"),
        (CLEAN.replace("0042", '" "'), "lakeview: engineApiKey is blank"),
        (CLEAN.replace("PropertyIds", "Properties"), "apaleoProperties (line 9) is unknown"),
        (CLEAN + SECOND.replace("alpine", "lakeview"), "lakeview (line 11) appears twice"),
        (CLEAN + "    engineApiKey: s3cr3t\n", "engineApiKey (line 11) appears twice"),
        (CLEAN + SECOND, "alpine: webhookSecret is the same as that of lakeview"),
        (CLEAN.replace("hook-s3cr3t-5f0c21", "hook/s3cr3t-5f0c21"), "usable in a URL"),
        (CLEAN.replace("-5f0c21", ""), "webhookSecret must be at least 16 characters"),
        (CLEAN.replace("lakeview", "lake view"), "its name must be usable in a URL"),
        (CLEAN.replace("https://", "s3cr3t@"), "engineBaseUrl must be an http(s) URL"),
        (CLEAN.replace("[NO, 010]", "NO, 010"), "apaleoPropertyIds must be a list"),
        (CLEAN.replace("s3cr3t-value", "s3cr3t: value"), "line 8 is not valid YAML"),
        (CLEAN.replace("s3cr3t-value", "*s3cr3t"), "line 8 is not valid YAML"),
        (CLEAN.replace("s3cr3t-value", "!s3cr3t value"), "apaleoClientSecret starts with !"),
        (CLEAN.replace("    engineApiKey", "\tengineApiKey"), "indent with spaces"),
        (CLEAN.replace("Secret: ", "Secret:\N{NO-BREAK SPACE}"), "a no-break space"),
        (f"```yaml\n{CLEAN}```", "line 1 is not valid YAML; take out the ```"),
        (CLEAN.encode("latin-1"), "not plain text in UTF-8"),
        ("connections: {a: {webhookSecret:s3cr3t}}", "the entry (line 1) is unknown"),
        ("", "it needs `connections:`"),
        ("[" * 5000, "nested too deeply"),
        ("#" * 5_000_000, "larger than"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_fault_is_named_and_no_value_is_quoted(read, content, fault):
    with pytest.raises(ImproperlyConfigured) as refusal:
        read(content)

    assert fault in str(refusal.value)
    assert "s3cr3t" not in str(refusal.value)


def test_a_file_may_say_that_it_has_no_connection(read):
    assert read("connections: {}") == {}


def test_every_fault_is_listed(read):
    with pytest.raises(ImproperlyConfigured) as refusal:
        read(CLEAN.replace("0042", "") + SECOND.replace("tenantLabel", "label"))

    assert len(str(refusal.value).splitlines()) == 5


def test_an_unreadable_file_is_named_in_quotes(tmp_path):
    with pytest.raises(ImproperlyConfigured, match=f'"{tmp_path}/absent.yaml": No such file'):
        reader.read(tmp_path / "absent.yaml")


SCRAPS = st.sampled_from([*"\n\t :-#&*![]{}?|>'\"%,\0", "<<: ", "&a ", "*a", '"\\ud800"', "!!int "])
EDITS = st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 9), SCRAPS | st.text()))


@pytest.mark.slow
@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(EDITS)
def test_any_mangled_file_is_read_or_refused(edits):
    text = CLEAN
    for at, dropped, inserted in edits:
        text = text[:at] + inserted + text[at + dropped :]
    reader = Reader()

    configs = reader.parse(text.encode())

    assert configs or reader.faults
    assert "s3cr3t-value" not in str(reader.faults) or "s3cr3t-value\n" not in text
