import pytest

from guestgraph_apaleo.sandbox import Request

from . import contracts
from .callers import VERSION, new_email
from .contracts import needs_contracts

RESERVATIONS = "/booking/v1/reservations"


def check_every_answer(caller, check):
    def hook(response, **options):
        request = response.request
        check(request.method, request.path_url, response.status_code, response.content)

    caller.hooks["response"].append(hook)


@needs_contracts
def test_apaleo_answers_as_its_swagger_says(apaleo, api, account):
    account.generate(150)
    check_every_answer(api, contracts.check_apaleo_answer)
    id = account.add_reservation()
    for path in (
        f"{RESERVATIONS}?pageSize=200&sort=updated:asc&expand=booker&propertyIds=ZRH,GVA",
        f"{RESERVATIONS}?pageNumber=9&dateFilter=Modification&from=2020-01-01T00:00:00Z",
        f"{RESERVATIONS}?pageSize=201",
        f"{RESERVATIONS}/{id}",
        f"{RESERVATIONS}/unknown",
        "/booking/v1/bookings?pageSize=200&expand=reservations",
        f"/booking/v1/bookings/{min(account.bookings)}?expand=reservations",
        "/inventory/v1/properties?includeArchived=true",
    ):
        api.get(path)
    for request in apaleo.requests:
        contracts.check_apaleo_request(request)


@needs_contracts
def test_the_swaggers_examples_can_be_loaded_and_listed(api, account):
    reservations, bookings = contracts.swagger_examples()
    account.load(reservations, bookings)
    assert api.get(f"{RESERVATIONS}?sort=updated:asc").json()["count"] == len(reservations)
    assert api.get("/booking/v1/bookings").json()["count"] == len(bookings)


@needs_contracts
def test_the_engine_answers_as_its_contract_says(engine, tenant, stand_in):
    check_every_answer(stand_in, contracts.check_engine_answer)
    email = new_email()
    first, second, other, _ = stand_in.ingest(
        stand_in.on_object(email=email) | {"recordTimestamp": VERSION},
        stand_in.on_object(position=0, email=email),
        stand_in.record(),
        stand_in.record(email=5),
    )
    tenant.merge(first["guestId"], other["guestId"])
    for guest in (first["guestId"], other["guestId"], first["sourceRecordId"]):
        stand_in.guest(guest)
        stand_in.get(f"/guests/{guest}/records")
        stand_in.get(f"/guests/{guest}/explain")
    stand_in.unmerge(first["guestId"], second)
    stand_in.source_object()
    stand_in.put("/config/matching", json=stand_in.get("/config/matching").json())
    stand_in.get("/config/identifier-rules")
    stand_in.ingest(stand_in.record(email=email))
    assert stand_in.reviews()
    for code in ("new", "new"):
        stand_in.post("/source-systems", json={"code": code, "name": "New"})
    for request in engine.requests:
        contracts.check_engine_request(request)


@needs_contracts
@pytest.mark.parametrize("query", [{"sort": "modified:asc"}, {"since": "1"}, {"from": "today"}])
def test_a_query_outside_the_swagger_is_caught(query):
    with pytest.raises(AssertionError):
        contracts.check_apaleo_request(Request("GET", RESERVATIONS, query, {}, b""))


def test_openapi_3_0_allows_null_only_where_it_says_so():
    members = {"a": {"type": "string", "nullable": True}, "b": {"type": "string"}}
    answer = {"content": {"application/json": {"schema": {"properties": members}}}}
    document = {"openapi": "3.0.3", "paths": {"/x/{id}": {"get": {"responses": {200: answer}}}}}
    contracts.check_openapi_answer(document, "GET", "/x/1", 200, {"a": None})
    for status, body in ((200, {"b": None}), (201, {})):
        with pytest.raises(AssertionError):
            contracts.check_openapi_answer(document, "GET", "/x/1", status, body)
