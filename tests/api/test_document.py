import json
import os
import re
from io import StringIO
from pathlib import Path

import pytest
import yaml
from django.core.management import call_command

from sync.models import Run
from tests.api.answers import database_down
from tests.api.calls import calls
from tests.sandbox.contracts import check_openapi_answer, needs_contracts

ADDED = re.compile(
    r"/(metrics|health|runs|cancel|splits|decide|deliveries|retry|refill|reload|pause|resume"
    r"|changes|held-ids|export|left-in-engine|test)$|/objects/|/guests/"
)


@pytest.fixture
def exchanges(world, stay, endpoint):
    """Every call: on a busy connection, on a new one in an outage, and refused."""
    world.connect("alpine", apaleoPropertyIds=["ZRH"])
    run_id = Run.objects.first().id
    guest_id = world.held(stay)["ADDITIONAL_GUEST", 0].guest_id
    made = [(*call, world.api(*call)) for call in calls("lakeview", run_id, stay, guest_id)]
    made += [(*call, world.web.generic(*call)) for call in [*calls(), ("GET", "/actuator/health")]]
    world.apaleo.down()
    open_run = Run.objects.open().first().id
    for call in [*calls("alpine"), *calls("unknown"), *calls("lakeview", open_run)]:
        made.append((*call, world.api(*call)))
    bodies = [b"", world.account.event("Booking", "changed", "B")]
    made += [("POST", world.hotel.webhook_path, world.post(body)) for body in bodies]
    assert {answer.status_code for *_, answer in made} == {200, 202, 400, 401, 404, 409, 502}
    return made


@pytest.mark.slow
def test_answers_fit_the_served_document(world, exchanges):
    document = world.web.get("/api-docs").json()
    bad_query = "/connections/lakeview/runs?limit=0"
    exchanges.append(("GET", bad_query, world.api("GET", bad_query)))
    exchanges.append(("POST", world.hotel.webhook_path, world.post(b"[]")))
    with database_down():
        exchanges += [(*call, world.api(*call)) for call in [*calls(), ("GET", "/actuator/health")]]

    for method, path, answer in exchanges:
        if answer["Content-Type"].startswith("text/"):
            continue
        check_openapi_answer(document, method, path, answer.status_code, answer.content)


@pytest.mark.slow
@needs_contracts
def test_answers_fit_the_published_contract(exchanges):
    contract = yaml.safe_load(Path(os.environ["CONTRACTS_DIR"], "ops-openapi.yaml").read_text())

    for method, path, answer in exchanges:
        if not ADDED.search(path):
            check_openapi_answer(contract, method, path, answer.status_code, answer.content)


@pytest.mark.slow
def test_the_document_is_valid_without_a_warning_and_has_every_call():
    options = ["--validate", "--fail-on-warn", "--format", "openapi-json"]
    call_command("spectacular", *options, stdout=(written := StringIO()))

    paths = json.loads(written.getvalue())["paths"]
    operations = [operation for item in paths.values() for operation in item.values()]
    assert sum("security" in operation for operation in operations) == len(calls())


def test_swagger_ui_needs_no_token_and_only_local_files(world):
    page = world.web.get("/docs").content.decode()

    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(links) > 2
    for link in links:
        assert link.startswith("/")
        with_file = world.web.get(link)
        assert with_file.status_code == 200
        assert with_file.getvalue()
