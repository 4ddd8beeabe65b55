"""The manual keeps up with the code."""

import os
import re
from pathlib import Path

import pytest
import yaml
from django.apps import apps
from drf_spectacular.generators import SchemaGenerator

from connections.config import reader
from guestgraph_apaleo.environment import Environment
from guestgraph_apaleo.monitoring import metrics
from sync.models import ApaleoObject

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
OURS = ("connections", "sync", "deliveries", "guestgraph_apaleo")


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def diagram():
    models = [m for app in OURS for m in apps.get_app_config(app).get_models() if not m._meta.proxy]
    lines = ["erDiagram"]
    for model in sorted(models, key=lambda model: model.__name__):
        relations = [f for f in (*model._meta.fields, *model._meta.many_to_many) if f.is_relation]
        for field in relations:
            ends = "}o--o{" if field.many_to_many else "||--o|" if field.one_to_one else "||--o{"
            lines.append(f'  {field.related_model.__name__} {ends} {model.__name__} : ""')
        if not relations:
            lines.append(f"  {model.__name__}")
    return "\n".join(lines) + "\n"


def test_the_table_diagram_is_that_of_the_models():
    page = DOCS / "architecture.md"
    [drawn] = re.findall(r"erDiagram\n.*?(?=```)", page.read_text(), re.DOTALL)
    if os.environ.get("REDRAW"):
        page.write_text(page.read_text().replace(drawn, drawn := diagram()))

    assert drawn == diagram(), "Run this test with REDRAW=1."


def test_the_state_diagram_has_every_state_of_an_object():
    drawn = block("architecture.md", "mermaid")

    assert [state for state in ApaleoObject.State.values if state not in drawn] == []


def test_every_state_that_the_api_returns_is_defined():
    text = (DOCS / "states.md").read_text() + (DOCS / "who-is-who.md").read_text()
    schemas = SchemaGenerator().get_schema(public=True)["components"]["schemas"]
    states = set(re.findall(r"'([A-Z_]{2,})'", str(schemas)))

    assert {"CLASHED", "FAILING", "ANONYMISED"} <= states
    assert [state for state in sorted(states) if f"`{state}`" not in text] == []


def test_every_variable_is_documented():
    page = (DOCS / "configuration.md").read_text()

    assert [name for name in Environment.model_fields if f"`{name.upper()}`" not in page] == []


def test_the_example_connections_file_is_accepted(tmp_path):
    (tmp_path / "example.yaml").write_text(block("getting-started.md", "yaml"))

    assert list(reader.read(tmp_path / "example.yaml")) == ["lakeview"]


def test_the_alert_rules_name_metrics_that_exist(world):
    [group] = yaml.safe_load(block("alerts.md", "yaml"))["groups"]
    named = {re.search(r"guestgraph_apaleo_\w+", rule["expr"])[0] for rule in group["rules"]}

    assert named <= set(re.findall(r"^\w+", metrics.exposition(), re.MULTILINE))


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *DOCS.glob("*.md")], ids=lambda p: p.name)
def test_every_link_within_the_project_leads_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", page.read_text()):
        path = page.parent / target
        heading = "^#+ " + anchor.replace("-", ",?.") + "$"
        if not path.exists() or (anchor and not re.search(heading, path.read_text(), re.I | re.M)):
            broken.append(target)

    assert broken == []
