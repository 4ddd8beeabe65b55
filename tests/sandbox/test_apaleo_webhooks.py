import threading

import pytest

from guestgraph_apaleo.sandbox import Response
from guestgraph_apaleo.sandbox.apaleo.courier import loopback_address
from guestgraph_apaleo.sandbox.server import Server


class Endpoint(Server):
    def handle(self, request):
        return Response(202)


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


def subscribe(api, url, **members):
    events = ["reservation/created", "booking/created"]
    return api.post("/v1/subscriptions", json={"endpointUrl": url, "events": events, **members})


def test_the_health_check_comes_while_the_call_is_open(api, account, endpoint):
    endpoint.on("", lambda request: account.add_reservation())
    assert subscribe(api, endpoint.url).status_code == 201
    assert [request.json()["type"] for request in endpoint.requests] == ["healthcheck"]
    assert account.reservations
    assert not account.outbox


def test_a_failed_health_check_leaves_no_subscription(api, endpoint):
    endpoint.fail(status=404)
    assert subscribe(api, endpoint.url).json()["type"] == "HealthcheckFailed"
    assert api.get("/v1/subscriptions").status_code == 204


def test_a_property_filter_loses_booking_events(api, account, endpoint):
    subscribe(api, endpoint.url + "/zurich", propertyIds=["ZRH"])
    subscribe(api, endpoint.url + "/all")
    account.add_reservation("ZRH")
    account.add_reservation("GVA")
    account.deliver()
    events = [r.json() for r in endpoint.requests[2:] if r.path == "/zurich"]
    assert [(event["topic"], event["propertyId"]) for event in events] == [("Reservation", "ZRH")]
    assert endpoint.count("POST", "/all") == 1 + 4


def test_a_delivery_stays_until_it_gets_a_2xx(api, account, endpoint):
    subscribe(api, endpoint.url)
    account.add_reservation()
    endpoint.fail()
    assert (account.deliver(), len(account.outbox)) == (1, 1)
    assert (account.deliver(), len(account.outbox), len(account.acknowledged)) == (1, 0, 2)


def test_automatic_delivery_retries(apaleo, api, account, endpoint):
    subscribe(api, endpoint.url, propertyIds=["ZRH"])
    taken = threading.Event()
    endpoint.fail()
    endpoint.on("", lambda request: taken.set(), after=True)
    apaleo.auto_deliver = True
    account.add_reservation("ZRH")
    assert taken.wait(60)


def test_only_loopback_http_counts_as_an_address():
    assert loopback_address("http://localhost:81/a") == ("127.0.0.1", 81)
    for url in ("https://hotel.example", "http://127.0.0.1@hotel.example", "http://192.0.2.1", ""):
        assert loopback_address(url) is None
