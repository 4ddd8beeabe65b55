import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks
from schemathesis.specs.openapi import checks as openapi

from tests.api.endpoint import endpoint  # noqa: F401
from tests.harness.processes import OPS_TOKEN

CHECKS = [
    checks.not_a_server_error,
    openapi.status_code_conformance,
    openapi.content_type_conformance,
    openapi.response_schema_conformance,
]


@pytest.mark.slow
def test_no_generated_request_breaks_the_server_or_its_document(world, endpoint, log):  # noqa: F811
    stay = world.account.add_reservation()
    world.deliver(stay)
    known = {
        "connectionId": "lakeview",
        "runId": str(world.full_sync().id),
        "guestId": world.held(stay)["PRIMARY_GUEST", None].guest_id,
        "type": "reservation",
        "id": stay,
        "secret": world.hotel.entry["webhookSecret"],
    }
    schema = schemathesis.openapi.from_url(f"{endpoint}/api-docs")
    operations = [result.ok() for result in schema.get_all_operations()]
    reached = set()

    @settings(
        max_examples=25,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(data=st.data())
    def call(operation, data):
        case = data.draw(st.one_of(operation.as_strategy(mode) for mode in GenerationMode))
        # Generated names are all unknown, and would never get past the 404.
        for name in sorted(case.path_parameters or {}):
            if data.draw(st.integers(0, 3)) < 3:
                case.path_parameters[name] = known[name]
        answer = case.call(base_url=endpoint, headers={"Authorization": f"Bearer {OPS_TOKEN}"})
        case.validate_response(answer, checks=CHECKS)
        if answer.status_code not in (401, 404):
            reached.add(operation.label)

    for operation in operations:
        call(operation)
        world.api("POST", "/connections/lakeview/resume")

    assert reached == {operation.label for operation in operations}
    assert " ERROR " not in log.text
