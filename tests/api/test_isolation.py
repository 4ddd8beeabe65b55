import re
import sys
from io import StringIO
from pathlib import Path

import pytest
from django import db
from django.apps import apps
from django.core.management import call_command
from django.db.backends.signals import connection_created

from connections.models import Connection
from deliveries.models import Delivery
from deliveries.process import due_inboxes
from guestgraph_apaleo import pruning
from sync.models import HeldGuestId, Run
from sync.runs import schedule
from tests.api.answers import assert_problem
from tests.api.calls import calls

ROOT = Path(__file__).parents[2]
APPS = ("guestgraph_apaleo", "deliveries", "sync", "connections")
OWNED = {
    model._meta.db_table
    for model in apps.get_models()
    if any(field.related_model is Connection for field in model._meta.concrete_fields)
}
# The functions that may leave the connection out of a query, and why.
EXCEPTIONS = {
    "sync/schedule.py:start_due_runs": "the sweep asks which connections are busy",
    "guestgraph_apaleo/pruning.py:delete": "deletes by the ids that a narrowed subquery gives",
    "sync/runs.py:advance": "reloads, by its id, a run that was found under its connection",
    "sync/runs.py:complete": "the same",
    "sync/runs.py:cancel": "the same",
}


def lacks_the_connection(sql):
    """Each table of a connection's rows must be narrowed by it, or be given it on insert."""
    if inserted := re.match(r'INSERT (?:OR IGNORE )?INTO "(\w+)" \((.*?)\)', sql):
        return inserted[1] in OWNED and '"connection_id"' not in inserted[2]
    tables = re.findall(r'(?:FROM|UPDATE) "(\w+)"(?: ([A-Z]\d+))?', sql)
    narrowed = r'{}"?\."connection_id" (=|IN) '
    return any(
        not re.search(narrowed.format(alias or table), sql.partition(" WHERE ")[2])
        for table, alias in tables
        if table in OWNED
    )


def caller():
    frame = sys._getframe()
    while frame := frame.f_back:
        path = Path(frame.f_code.co_filename)
        if any(path.is_relative_to(ROOT / app) for app in APPS):
            return f"{path.relative_to(ROOT)}:{frame.f_code.co_name}"
    return None


@pytest.fixture
def queries(world):
    """What the product asks the database from any thread, with the function that asks."""
    made = []

    def record(execute, sql, *rest):
        if function := caller():
            made.append((function, sql))
        return execute(sql, *rest)

    def watch(connection, **signal):
        if connection is not ours:
            connection.execute_wrappers.append(record)

    ours = db.connections["default"]
    connection_created.connect(watch)
    with ours.execute_wrapper(record):
        yield made
    connection_created.disconnect(watch)


def live_through_everything(world):
    world.account.generate(reservations=12)
    stay, refused = (world.account.add_reservation() for _ in range(2))
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == refused
    run = world.full_sync()
    world.edit(stay, primaryGuest=world.account.person())
    world.account.edit_reservation(refused, primaryGuest=world.account.person())
    for object_id, topic in [(stay, "Reservation"), (refused, "Reservation"), ("F", "Folio")]:
        world.deliver(object_id, topic)
    for begin in (world.engine.down, world.engine.heal, world.engine.heal):
        begin()
        world.drain()
        world.later(60)
    world.tenant.refuse = None
    guests = sorted({slot.guest_id for slot in HeldGuestId.objects.all()})
    world.tenant.merge(*guests[:2])
    world.tenant.retire(guests[2])
    world.refresh()
    world.reconcile()
    world.edit(stay, primaryGuest=world.account.person())
    world.tenant.empty()
    world.reconcile()
    world.edit(stay, primaryGuest=world.account.person())
    call_command("verify", "lakeview", "--repair", stdout=StringIO(), stderr=StringIO())
    for call in calls("lakeview", run.id, stay):
        assert world.api(*call).status_code in (200, 202, 409)
    due_inboxes()
    schedule.start_due_runs()
    pruning.prune()


def test_every_query_on_a_connections_rows_names_the_connection(world, endpoint, queries):
    live_through_everything(world)

    assert all(any(f'"{table}"' in sql for _, sql in queries) for table in OWNED)
    lacking = {function: sql for function, sql in queries if lacks_the_connection(sql)}
    assert {f: sql for f, sql in lacking.items() if f not in EXCEPTIONS} == {}


def test_the_check_tells_a_query_that_lacks_it():
    assert lacks_the_connection(str(Delivery.objects.filter(object_id="R-1").query))
    assert not lacks_the_connection(str(Delivery.objects.filter(connection="lakeview").query))


def test_nothing_of_one_connection_is_read_or_changed_under_another(world, stay):
    world.connect("alpine", world.account)
    world.deliver(stay)
    run_id = world.api("POST", "/connections/lakeview/sync/full").json()["runId"]
    before = list(Delivery.objects.values())
    under = "/connections/alpine"

    for method, path in calls("alpine", run_id, stay):
        if run_id in path or stay in path:
            assert_problem(world.api(method, path), 404, "not-found")
    for kind in ("runs", "deliveries", "splits"):
        assert world.api("GET", f"{under}/{kind}").json()["items"] == []
    assert world.api("POST", f"{under}/deliveries/retry").json() == {"retried": 0}
    assert world.api("POST", f"{under}/sync/full").status_code == 202
    world.drain("alpine")

    assert list(Delivery.objects.values()) == before
    assert Run.objects.get(id=run_id).finished_at is None
