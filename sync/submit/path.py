"""The one path to the engine, for runs, deliveries and repairs alike: claim, send, record."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Side
from connections.models import Connection
from sync import fetch
from sync.fetch import Fetched
from sync.mapping.versions import Key
from sync.models import ApaleoObject, Run
from sync.submit import adopt, record, send
from sync.submit.claim import CLAIM_TERM, Claim, claim
from sync.submit.compare import Comparison

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """The objects that need another read. All others are dealt with."""

    deferred: dict[Key, datetime]
    failed: dict[Key, str]
    submitted: int


def submit(
    clients: Clients,
    read: Sequence[Fetched],
    run: Run | None = None,
    *,
    comparisons: Mapping[Key, Comparison] | None = None,
) -> Outcome:
    """Where there is a comparison for an object, it decides in place of the hash."""
    if comparisons is None:
        comparisons = adopt.survey(clients, read)
    made = claim_readings(clients, read, run, comparisons)
    failed: dict[Key, str] = {}
    for batch in send.batches(made.versions):
        sent = send.send(clients.engine, batch)
        failed |= record.record(clients.connection, made, sent, run)
    return Outcome(made.deferred, failed, len(made.versions) - len(failed))


def claim_readings(
    clients: Clients,
    read: Sequence[Fetched],
    run: Run | None,
    comparisons: Mapping[Key, Comparison],
) -> Claim:
    read = list({fetched.key: fetched for fetched in read}.values())
    listed_since = run.began_at if run and run.kind == Run.Kind.FULL else None
    made = claim(clients, read, comparisons, listed_since)
    for claimed in made.versions:
        if claimed.fetched.from_the_future:
            report_future(clients.connection, claimed.version.key)
    return made


def fetch_and_submit(clients: Clients, keys: Sequence[Key], run: Run | None = None) -> Outcome:
    read, unreadable = fetch.fetch(clients.apaleo, keys)
    set_aside(clients.connection, unreadable, run)
    outcome = submit(clients, read, run)
    return Outcome(outcome.deferred, outcome.failed | unreadable, outcome.submitted)


def set_aside(connection: Connection, unreadable: Mapping[Key, str], run: Run | None) -> None:
    record.postpone(connection, unreadable, ApaleoObject.State.UNREADABLE)
    record.count(connection, run, {"errors": len(unreadable)})


@transaction.atomic
def take_due(connection: Connection, limit: int, until: datetime) -> list[Key]:
    """Due objects for the caller to read. They fall due again if it never gets that far."""
    due = ApaleoObject.objects.filter(connection=connection, due_at__lte=until)
    oldest = due.order_by("due_at")[:limit].as_keys()
    keys = due.named(connection, oldest).locked().as_keys()
    ApaleoObject.objects.named(connection, keys).update(due_at=timezone.now() + CLAIM_TERM)
    return keys


def report_future(connection: Connection, key: Key) -> None:
    reason = f"{key} is dated in the future; the engine ignores its later edits until that date"
    log.warning("%s: %s", connection, reason)
    connection.note_error(Side.APALEO, reason)
