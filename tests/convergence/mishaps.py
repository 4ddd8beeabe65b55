"""What befalls the connector while it works: remote faults, its own death, and rivals."""

from contextlib import contextmanager, nullcontext, suppress

from django import db
from django.db import transaction

from connections.clients.errors import Stopped
from guestgraph_apaleo.sandbox.apaleo.reads import Reads
from sync import fetch
from sync.mapping.versions import RESERVATION, Key
from sync.submit.path import Submission
from sync.submit.send import send
from sync.tenant.check import make_ready

LATE = ("stores later", "stores later, and fails the probe")
FAULTS = (
    *("refuses all", "refuses some", "stores and times out", *LATE),
    *("engine 503", "lookups 503", "Apaleo 503"),
)
# Seconds. The connector allows the engine two minutes for a request that it has not answered.
STORED_AFTER = 100
TRANSACTION_CONTROL = ("BEGIN", "SAVEPOINT", "RELEASE", "ROLLBACK")


class Killed(BaseException):
    pass


@contextmanager
def remote_fault(world, late_engine, fault):
    tenant = world.hotel.tenant
    lateness = nullcontext()
    match fault:
        case "refuses all":
            tenant.refuse = lambda record: True
        case "refuses some":
            tenant.refuse = lambda record: record["sourceObject"]["role"] == "ADDITIONAL_GUEST"
        case "stores and times out":
            world.engine.fail("/records$", status=None, method="POST", after=True)
        case "stores later":
            lateness = late_engine.storing_after(STORED_AFTER)
        case "stores later, and fails the probe":
            lateness = late_engine.storing_after(STORED_AFTER, fails_the_probe=True)
        case "lookups 503":
            world.engine.fail("/guests$", method="GET", times=3)
        case "engine 503":
            world.engine.fail("/records$", method="POST")
        case "Apaleo 503":
            world.apaleo.fail("/booking/v1/", times=3)
    try:
        with lateness:
            yield
    finally:
        tenant.refuse = None
        world.engine.heal()
        world.apaleo.heal()


@contextmanager
def killed_after(statements):
    """As after kill -9: the open transaction is lost, and nothing is cleaned up, not a lease."""

    def execute(run, sql, *arguments):
        nonlocal statements
        if not sql.startswith(TRANSACTION_CONTROL):
            statements -= 1
            if statements < 0:
                raise Killed
        return run(sql, *arguments)

    with suppress(Killed), db.connection.execute_wrapper(execute):
        yield


@contextmanager
def overtaken_after(statements, rival):
    """Stalls at the next point outside a transaction, while `rival` acts as another process."""

    def execute(run, sql, *arguments):
        nonlocal statements, rival
        if not sql.startswith(TRANSACTION_CONTROL):
            statements -= 1
            if rival and statements < 0:
                act, rival = rival, None
                transaction.on_commit(act)
        return run(sql, *arguments)

    with db.connection.execute_wrapper(execute):
        yield


def slow_submission(desk, clients, key):
    """Read, claim, send and record, one step for each `next`. Dropping it is a crash."""
    make_ready(clients)
    revision = desk.revisions[key]
    read = fetch.fetch(clients.apaleo, [key])
    yield
    submission = Submission(clients, read, comparisons={})
    desk.tell({key: revision})
    yield
    try:
        sent = [send(submission.clients.engine, batch, submission) for batch in submission.batches]
    except Stopped:
        return
    yield
    for batch in sent:
        submission.record_answers(batch)


class BetweenPages:
    """Edits, with no delivery, a reservation on the page that Apaleo has just made."""

    def __init__(self, apaleo):
        self.apaleo, self.desk, self.places = apaleo, None, []
        apaleo.on("/reservations$", self.edit, after=True)

    def plan(self, desk, places):
        with desk.account.lock:
            self.desk, self.places = desk, list(places)

    def edit(self, request):
        if not (self.desk and "sort" in request.query):
            return
        desk = self.desk
        with desk.account.lock:
            if self.places and (place := self.places.pop(0)) is not None:
                [client] = desk.account.clients.values()
                reads = Reads(desk.account, client, request.query, self.apaleo.page_cap)
                if page := reads.reservations().body:
                    stays = page["reservations"]
                    desk.edit(Key(RESERVATION, stays[place % len(stays)]["id"]), "replace")
