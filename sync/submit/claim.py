"""The first step of a submission: under row locks, decide which versions are sent.

A claim voids the hash of what it will send and makes the object due. Whatever then happens to
this process, no hash is left that the engine may not hold, and the object is read again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.models import Connection
from sync.fetch import Fetched
from sync.mapping.ledger import Party, Withheld
from sync.mapping.likeness import Digests
from sync.mapping.versions import BOOKING, Key, Version
from sync.models import ApaleoObject, TenantState
from sync.submit import hold
from sync.submit.compare import Comparison
from sync.submit.contacts import ledger_for
from sync.submit.edit import edit

State = ApaleoObject.State

# How long others leave a claimed object alone.
CLAIM_TERM = timedelta(seconds=45)
NEVER_SETTLED = (State.UNREAD, State.DEFERRED, State.UNREADABLE)


@dataclass(frozen=True)
class Claimed:
    row: ApaleoObject
    version: Version
    fetched: Fetched
    withheld: Withheld = field(default_factory=dict)


@dataclass
class Claim:
    token: UUID = field(default_factory=uuid4)
    at: datetime = field(default_factory=timezone.now)
    versions: list[Claimed] = field(default_factory=list)
    known: list[Key] = field(default_factory=list)
    """The objects that had a row already."""
    deferred: dict[Key, datetime] = field(default_factory=dict)
    adopted: list[tuple[ApaleoObject, Comparison]] = field(default_factory=list)


def claim(
    clients: Clients,
    readings: Sequence[Fetched],
    comparisons: Mapping[Key, Comparison],
    bookings_listed_since: datetime | None = None,
) -> Claim:
    """A reservation that is new or claimed makes its booking due. A full sync instead passes
    when its listing of bookings began, and each booking that the listing missed becomes due.
    """
    connection, digests = clients.connection, Digests(clients.config.webhook_secret)
    bookings = {r.key: Key(BOOKING, r.version.booking_id) for r in readings if r.version}
    bookings = {key: booking for key, booking in bookings.items() if booking.id}
    if bookings_listed_since:
        named = ApaleoObject.objects.named(connection, bookings.values())
        listed = set(named.filter(seen_at__gte=bookings_listed_since).as_keys())
        bookings = {key: booking for key, booking in bookings.items() if booking not in listed}

    def decide_all(rows: Mapping[Key, ApaleoObject]) -> Claim:
        made, brought_along = Claim(), set()
        for fetched in readings:
            row = rows[fetched.key]
            if row.pk is None:
                row.seen_at = fetched.asked.ours
            else:
                made.known.append(fetched.key)
            was_new = row.submitted_at is None and row.state in NEVER_SETTLED
            decide(row, fetched, comparisons.get(fetched.key), made)
            is_news = row.claim == made.token or (was_new and fetched.key not in made.deferred)
            if fetched.key in bookings and (bookings_listed_since or is_news):
                brought_along.add(bookings[fetched.key])
        for key in brought_along:
            rows[key].due_at = rows[key].owed_at = made.at
        return made

    read = [fetched.key for fetched in readings]
    with transaction.atomic():
        TenantState.lock(connection).require_ready(clients.config)
        made = edit(connection, {*read, *bookings.values()}, decide_all)
        if made.known:
            # Apart from the rest, so that a row that did not change need not be written whole.
            seen_at = min(fetched.asked.ours for fetched in readings)
            ApaleoObject.objects.named(connection, made.known).update(seen_at=seen_at)
        hold.adopt(connection, made.adopted, digests)
        made.versions = with_contacts_settled(connection, made.versions, digests)
    return made


def with_contacts_settled(
    connection: Connection, versions: list[Claimed], digests: Digests
) -> list[Claimed]:
    """Bookings first, since a booker keeps a contact that her guests carry too."""
    versions = sorted(versions, key=lambda one: one.version.key.type != BOOKING)
    parties = [Party.of(one.version, digests) for one in versions]
    requests = [request for party in parties for request in (*party.booker, *party.people)]
    with ledger_for(connection, requests) as ledger:
        return [
            Claimed(one.row, one.version, one.fetched, ledger.admit(party))
            for one, party in zip(versions, parties, strict=True)
        ]


def decide(row: ApaleoObject, fetched: Fetched, found: Comparison | None, made: Claim) -> None:
    version = fetched.version
    if version is None:
        return settle(row, fetched, State.GONE if fetched.gone else State.ELSEWHERE)
    if version.instant and not fetched.from_the_future:
        if row.newest_modified and version.instant < row.newest_modified:
            return None
        row.newest_modified = version.instant
    row.booking_id = version.booking_id
    if fetched.wait:
        row.state, row.owed_at = State.DEFERRED, made.at
        row.due_at = made.deferred[fetched.key] = made.at + fetched.wait
        return None
    if not version.people:
        return settle(row, fetched, State.NOBODY)

    # A comparison is out of date once anything was sent since it began.
    if found and row.claim is None and (row.submitted_at or found.asked_at) <= found.asked_at:
        if found.differences:
            return send(row, fetched, version, made, trusted=not found.clashes)
        if not row.hash or found.engine_version != row.submitted_version:
            return adopt(row, fetched, found, made)
        if version.hash == row.hash:
            made.adopted.append((row, found))
    as_submitted = (
        row.claim is None and row.submitted_at and version.modified == row.claimed_version
    )
    if version.hash == row.hash:
        return settle(row, fetched, State.SUBMITTED if as_submitted else State.UNCHANGED)
    if as_submitted:
        # The keys are taken, so the engine would drop every record.
        return settle(row, fetched, State.CLASHED if version.instant else State.SUBMITTED)
    if row.dismissed_by and version.modified == row.claimed_version:
        row.state, row.due_at = State.REFUSED, None
        return None
    return send(row, fetched, version, made, trusted=True)


def send(row: ApaleoObject, fetched: Fetched, version: Version, made: Claim, trusted: bool) -> None:
    if not trusted or not version.instant:
        # These people will not be the roster, so their hash must not suppress the next version.
        row.claimed_hash = ""
    elif version.modified != row.claimed_version:
        # A version keeps the hash of its first claim, since the engine keeps its first records.
        row.claimed_hash = version.hash
    row.claim, row.claimed_version, row.hash = made.token, version.modified, ""
    row.state, row.dismissed_by, row.dismissal_reason = State.SENDING, "", ""
    row.due_at = made.at + CLAIM_TERM
    row.owed_at = max(filter(None, [row.owed_at, fetched.asked.ours]))
    made.versions.append(Claimed(row, version, fetched))


def adopt(row: ApaleoObject, fetched: Fetched, found: Comparison, made: Claim) -> None:
    row.hash = row.claimed_hash = found.version.hash
    row.submitted_version = row.claimed_version = found.engine_version
    row.submitted_at = made.at
    settle(row, fetched, State.ADOPTED)
    made.adopted.append((row, found))


def settle(row: ApaleoObject, fetched: Fetched, state: State) -> None:
    """Nothing is to be sent. A debt made since the read began still stands."""
    if row.owed_at and row.owed_at > fetched.asked.ours:
        return
    row.state, row.reason, row.attempts, row.due_at, row.owed_at = state, "", 0, None, None
    row.dismissed_by = row.dismissal_reason = ""
