import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django import db
from django.test import Client

from deliveries.models import Delivery
from tests.api.answers import assert_problem, database_down, status_of

pytestmark = pytest.mark.both_databases


def event(**members):
    usual = {"id": "e-1", "topic": "Reservation", "type": "changed", "propertyId": "ZRH"}
    return usual | {"data": {"entityId": "ABC-1"}} | members


def test_an_event_is_stored_and_nothing_is_fetched(world):
    guest = world.account.person()

    answer = world.post(event(data={"entityId": "ABC-1", "primaryGuest": guest}))

    assert answer.status_code == 202
    assert list(Delivery.objects.values_list("event_type", "object_id", "state")) == [
        ("reservation/changed", "ABC-1", "PENDING")
    ]
    assert world.apaleo.requests == world.engine.requests == []


def test_keys_are_read_in_any_case_and_the_timestamp_not_at_all(world):
    body = {"Id": "e", "Topic": "BOOKING", "Type": "Changed", "Data": {"EntityId": "Abc"}}

    assert world.post(body | {"Timestamp": ["soon"]}).status_code == 202
    assert Delivery.objects.values_list("object_type", "object_id").get() == ("booking", "Abc")


def test_twenty_copies_at_once_make_one_row_and_one_fetch(world):
    stay = world.account.add_reservation()
    body = json.dumps(event(data={"entityId": stay}))

    def post(_):
        try:
            return Client().post(world.hotel.webhook_path, body, "application/json").status_code
        finally:
            db.connection.close()

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(post, range(20))) == [202] * 20
    world.drain()
    assert post(0) == 202
    world.drain()

    assert Delivery.objects.get().state == "PROCESSED"
    assert world.apaleo.count("GET", f"/reservations/{stay}") == 1


def test_an_event_id_is_new_on_another_connection(world):
    world.connect("alpine")

    for name in ("lakeview", "alpine"):
        assert world.post(event(), name).status_code == 202

    assert sorted(Delivery.objects.values_list("connection", flat=True)) == ["alpine", "lakeview"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (event(propertyId="GVA"), "property"),
        (event(topic="Folio"), "topic"),
        ({"id": "e-1", "topic": "NightAudit", "type": "started"}, "topic"),
    ],
)
def test_what_is_not_ours_is_stored_as_ignored_and_counted_once(world, body, reason):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])

    assert [world.post(body).status_code for _ in range(2)] == [202, 202]
    world.drain()

    assert Delivery.objects.get().state == "IGNORED"
    assert reason in Delivery.objects.get().reason
    assert (status_of(world)["ignoredEvents"], status_of(world)["pendingEvents"]) == (1, 0)
    assert world.apaleo.requests == []


@pytest.mark.parametrize(
    "body",
    [b"", b" \r\n", {"id": "e", "topic": "system", "type": "healthcheck", "propertyIds": []}],
)
def test_a_health_check_is_answered_and_not_stored(world, body):
    assert world.post(body).status_code == 200
    assert not Delivery.objects.exists()


NOT_EVENTS = {
    "text": b"hello",
    "not UTF-8": b'{"id": "\xff"}',
    "cut off": json.dumps(event()).encode()[:-5],
    "a list": [event()],
    "null": b"null",
    "no members": {},
    "deep lists": b"[" * 400_000,
    "deep objects": b'{"a":' * 100_000 + b"1" + b"}" * 100_000,
    "an endless number": b'{"id": ' + b"9" * 10_000 + b"}",
    "no event id": event(id=None),
    "a long event id": event(id="x" * 5000),
    "NUL in the event id": event(id="e\0"),
    "NUL in the property": event(propertyId="Z\0"),
    "NUL in the type": event(type="chan\0ged"),
    "NUL in the id": event(data={"entityId": "A\0"}),
    "half a character": event(data={"entityId": "A\ud800"}),
    "no data": event(data=None),
    "data as a list": event(data=["A"]),
    "a path": event(data={"entityId": "../bookings/A"}),
    "dots": event(data={"entityId": ".."}),
    "a query": event(data={"entityId": "A?expand=x"}),
}


@pytest.mark.parametrize("kind", NOT_EVENTS)
def test_what_is_not_an_event_is_refused(world, kind):
    assert_problem(world.post(NOT_EVENTS[kind]), 400, "invalid-request")
    assert not Delivery.objects.exists()


def test_a_body_may_reach_the_limit_but_not_pass_it(world, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 500
    body = json.dumps(event()).encode()

    assert_problem(world.post(body.ljust(501)), 413, "payload-too-large")
    assert world.post(body.ljust(500)).status_code == 202


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_an_unknown_secret_looks_like_any_unknown_path(world, method):
    wrong, unknown = (
        world.web.generic(method, path, json.dumps(event()))
        for path in (world.hotel.webhook_path + "x", "/no/such/path")
    )

    assert_problem(wrong, 404, "not-found")
    assert (wrong.content, dict(wrong.headers)) == (unknown.content, dict(unknown.headers))


def test_the_endpoint_takes_only_post(world):
    answer = world.web.get(world.hotel.webhook_path)

    assert_problem(answer, 405, "invalid-request")
    assert answer["Allow"] == "POST"


def test_without_a_database_apaleo_is_told_to_send_it_again(world, log):
    with database_down():
        assert_problem(world.post(event()), 503, "internal-error")

    assert "lakeview: cannot store a delivery: OperationalError" in log.text
    assert world.post(event()).status_code == 202


def test_no_part_of_a_secret_with_quotes_is_logged(world, log):
    world.change("lakeview", webhookSecret="it's-the-tail-of-it")

    with database_down():
        assert world.post(event()).status_code == 503

    assert "tail-of-it" not in log.text


def test_a_delivery_for_a_purged_row_is_not_acknowledged(world):
    world.connection().delete()

    assert world.post(event()).status_code == 503
