import re
from datetime import timedelta
from html import unescape

import pytest
import yaml
from django.utils import timezone

from connections import config
from connections.models import Connection, Instance, Subscription
from connections.pause import pause
from deliveries.models import HourlyCount, Inbox
from guestgraph_apaleo.admin.chart import charts
from sync.models import Run, SyncState, TenantState
from tests.console.conftest import (
    DELIVERIES,
    LISTS,
    REFUSED,
    SPLITS,
    add_failing,
    add_stay,
    listed,
    refuse_a_reservation,
    split_a_guest,
)
from tests.harness.clock import HOUR, MINUTE

pytestmark = pytest.mark.both_databases

LONG = "The engine did not answer when asked for a roster at engine.example. " * 20


def add_failing_fleet(world, size):
    """Each fails in many ways at once, and has a full chart."""
    names = [f"hotel-{n:04}" for n in range(size)]
    entries = {
        name: world.hotel.entry
        | {"webhookSecret": f"the-secret-of-{name}", "engineApiKey": name, "apaleoAccount": name}
        for name in names
    }
    world.file.write_text(yaml.safe_dump({"connections": entries}))
    config.use(None)
    now = timezone.now()
    broken = {"account_check": "MISMATCH", "last_error_at": now, "last_error_reason": LONG}
    Connection.objects.bulk_create(Connection(name=name, **broken) for name in names)
    waits = {"failures": 9, "wait_reason": LONG}
    for model, fields in [
        (Subscription, {"state": "MISSING", "reason": LONG}),
        (Inbox, waits),
        (TenantState, {}),
        (SyncState, {"last_failure": LONG, "last_refresh_error": LONG}),
        (Run, waits | {"kind": "FULL"}),
        (Run, waits | {"kind": "REFRESH"}),
    ]:
        model.objects.bulk_create(model(connection_id=name, **fields) for name in names)
    hour = now.replace(minute=0, second=0, microsecond=0)
    HourlyCount.objects.bulk_create(
        HourlyCount(connection_id=name, hour=hour - timedelta(hours=age), processed=999, failed=999)
        for name in names[:30]
        for age in range(24)
    )


def names_on(client, query=""):
    return [status.connection.name for status, _ in client.get(f"/admin/{query}").context["cards"]]


@pytest.mark.slow
def test_a_thousand_failing_connections_make_small_pages(world, operator):
    add_failing_fleet(world, 1000)
    pause("hotel-0007", "a test")
    page = operator.get("/admin/")
    assert "999 of 1,000 connections need attention" in page.text
    assert len(page.content) < 200_000
    assert names_on(operator, "?p=67")[-1] == "hotel-0007"
    assert names_on(operator, "?state=PAUSED") == ["hotel-0007"]
    assert len(names_on(operator, "?state=FAILING&name=hotel-099")) == 10
    for url in LISTS:
        filters = operator.get(url).text.partition("<table")[0]
        assert filters.count("?connection=") < 20, url
    assert "?connection=hotel-0991" in operator.get(f"{DELIVERIES}?connection=+099").text


def test_the_tiles_equal_their_lists_when_a_connection_has_left_the_file(world, viewer):
    split_a_guest(world)
    refuse_a_reservation(world)
    world.connect("alpine")
    add_failing(2, "Its own trouble", "alpine")
    world.disconnect("lakeview")
    tiles = viewer.get("/admin/").context
    lists = [f"{DELIVERIES}?state=PENDING", f"{REFUSED}?state=waiting", SPLITS]
    counts = [len(listed(viewer, url)) for url in lists]
    assert [tiles["pending"], tiles["refused"], tiles["splits"]] == counts == [3, 3, 1]


def test_a_subscription_that_was_left_behind_is_noticed(world, viewer):
    world.connect("alpine")
    Subscription.objects.update(hook_ids=["left"])
    assert "Still subscribed" not in viewer.get("/admin/").text
    world.disconnect("alpine")
    for url in ("/admin/", "/admin/connections/connection/alpine/change/"):
        assert "Apaleo may still hold its subscription" in viewer.get(url).text


def test_a_refused_file_and_differing_files_are_noticed(world, viewer):
    running = {"seen_at": timezone.now(), "read_at": timezone.now()}
    Instance.objects.create(id="a", fingerprint="one", refusal="<b> is no field", **running)
    Instance.objects.create(id="b", fingerprint="two", **running)
    page = viewer.get("/admin/").text
    assert "&lt;b&gt; is no field" in page
    assert "run different files" in page
    world.later(HOUR)
    Instance.objects.filter(id="b").update(seen_at=timezone.now())
    page = viewer.get("/admin/").text
    assert "is no field" not in page
    assert "run different files" not in page


def test_the_chart_goes_by_the_minute_while_that_leaves_nothing_out(world):
    assert charts(["lakeview"])["lakeview"].bars == []
    world.deliver(add_stay(world))
    refuse_a_reservation(world)
    world.later(5)
    world.drain()
    chart = charts(["lakeview"])["lakeview"]
    assert (chart.unit, chart.processed, chart.failed) == ("min", 1, 1)

    world.later(30 * MINUTE)
    chart = charts(["lakeview"])["lakeview"]
    assert (chart.unit, chart.processed) == ("h", 1)


def test_the_counts_and_the_tiles_lists_follow_the_name_filter(world, viewer):
    world.connect("alpine", tenantLabel="Ski & Spa")
    world.connect("ski-lodge")
    for name in ("lakeview", "alpine", "ski-lodge"):
        add_failing(1, "Apaleo is down", name)

    page = viewer.get("/admin/?name=SKI")
    assert page.context["total"] == sum(count for _, count in page.context["states"]) == 2
    urls = re.findall(r'<a class="card" href="([^"]+)"', page.text)
    counts = [len(listed(viewer, unescape(url))) for url in urls]
    assert [page.context[tile] for tile in ("pending", "refused", "splits")] == counts == [2, 2, 0]
    assert "No connection matches" in viewer.get("/admin/?name=nowhere").text
