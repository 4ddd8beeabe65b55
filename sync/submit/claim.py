"""The first step of a submission: under lock, decide which versions are sent.

A claim clears the hash of what it will send, and makes the object due. Whatever then happens to
this process, no hash is left that the engine may not match, and the object is read again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Side
from connections.models import Connection
from sync.erasure import leave_out, left
from sync.fetch import Fetched
from sync.mapping.versions import BOOKING, Key, Version
from sync.models import ApaleoObject, TenantState
from sync.people.plan import Plan
from sync.signals import objects_settled
from sync.submit.decide import READABLE_AFTER, Decision, decide, if_current
from sync.submit.edit import editing
from sync.submit.prepare import Prepared
from sync.submit.stored import note_adopted
from sync.tenant.compare import Comparison

State = ApaleoObject.State

# How long others leave a claimed object alone.
CLAIM_TERM = timedelta(seconds=45)
# How long a version waits for a contact that another request has on its way.
ASK_AGAIN_AFTER = timedelta(seconds=2)
NEVER_SETTLED = (State.UNREAD, State.DEFERRED, State.UNREADABLE, State.REFUSED)
FAILED = {Side.APALEO: State.UNREADABLE, Side.ENGINE: State.REFUSED}
WENT_BACK = "Apaleo gave an older version than it had given before"


@dataclass(frozen=True)
class Claimed:
    row: ApaleoObject
    version: Version
    fetched: Fetched
    is_suspect: bool
    """Its last request failed or got no answer."""
    clashes: bool
    """The engine has other people under this version, and keeps them."""
    plan: Plan


@dataclass
class Claim:
    token: UUID
    plans: Mapping[Key, Plan]
    at: datetime = field(default_factory=timezone.now)
    versions: list[Claimed] = field(default_factory=list)
    deferred: set[Key] = field(default_factory=set)
    failed: list[ApaleoObject] = field(default_factory=list)
    agreeing: list[tuple[ApaleoObject, Comparison]] = field(default_factory=list)
    """The engine has their people, so their guest ids come from its rosters."""

    def add(self, row: ApaleoObject, fetched: Fetched, found: Comparison | None) -> None:
        found = if_current(found, row, self.at)
        decision, version, began = decide(row, fetched, found), fetched.version, fetched.asked.ours
        if decision == Decision.FAIL:
            row.fail(FAILED[fetched.failed_at], fetched.failure or WENT_BACK, began)
            self.failed.append(row)
        if decision in (Decision.FAIL, Decision.IGNORE):
            return
        if decision == Decision.READ_AGAIN and row.announced_at:
            row.due_at = row.announced_at + READABLE_AFTER
            self.deferred.add(row.key)
            return
        if version:
            row.booking_id = version.booking_id
            if version.instant and not fetched.from_the_future:
                row.newest_modified = version.instant
        if decision == Decision.DEFER and version:
            if not version.is_dated(row.fresh_version) or (row.fresh_at or self.at) > self.at:
                row.fresh_version, row.fresh_at = version.modified, self.at
            row.state, row.read_after = State.DEFERRED, timezone.now()
            row.due_at = row.read_after + (fetched.wait or timedelta())
            self.deferred.add(row.key)
        elif decision == Decision.SEND and row.key not in self.plans:
            self.wait(row, began)
        elif decision == Decision.SEND and version:
            self.send(row, fetched, version, clashes=bool(found and found.clashes))
        else:
            self.keep(row, decision, found, began)

    def wait(self, row: ApaleoObject, read_began: datetime) -> None:
        """What it was looked up against is no longer certain."""
        row.state = State.DEFERRED
        row.read_after = max(row.read_after or read_began, read_began)
        row.due_at = timezone.now() + ASK_AGAIN_AFTER
        self.deferred.add(row.key)

    def send(self, row: ApaleoObject, fetched: Fetched, version: Version, clashes: bool) -> None:
        is_suspect = row.claim is not None
        plan = self.plans[row.key]
        self.versions.append(Claimed(row, version, fetched, is_suspect, clashes, plan))
        if clashes or not version.instant:
            # These people will not be the roster, so their hash must not suppress the next version.
            row.claimed_hash = ""
        elif not version.is_dated(row.claimed_version):
            # A version keeps the hash of its first claim, since the engine keeps its first records.
            row.claimed_hash, row.claimed_people = version.hash, version.people_hash
        row.claim, row.claimed_version, row.hash = self.token, version.modified, ""
        row.state, row.dismissed_by, row.dismissal_reason = State.SENDING, "", ""
        row.due_at = self.at + CLAIM_TERM
        row.read_after = max(filter(None, [row.read_after, fetched.asked.ours]))

    def keep(
        self, row: ApaleoObject, decision: Decision, found: Comparison | None, began: datetime
    ) -> None:
        """Nothing is to be sent. A request for a later read still stands."""
        if found:
            self.agreeing.append((row, found))
        if found and decision == Decision.ADOPT:
            row.hash = row.claimed_hash = found.as_stored.hash
            row.claimed_people = found.version.people_hash
            row.submitted_version = row.claimed_version = found.engine_version
            row.submitted_at = self.at
        if row.needs_read_after(began):
            return
        if decision == Decision.STAY_DISMISSED:
            row.state, row.due_at = State.REFUSED, None
        else:
            row.settle(State.ADOPTED if decision == Decision.ADOPT else State(decision.name))


@transaction.atomic
def claim(
    clients: Clients,
    prepared: Prepared,
    comparisons: Mapping[Key, Comparison],
    bookings_listed_since: datetime | None = None,
) -> Claim:
    """A reservation that is new or claimed makes its booking due. A full sync instead passes
    when its listing of bookings began, and each booking that the listing missed becomes due.
    """
    connection = clients.connection
    TenantState.lock(connection).require_ready(clients.config)

    read = prepared.read
    erased_meanwhile = leave_out.erased_meanwhile(connection, read)
    plans = {key: plan for key, plan in prepared.plans.items() if key not in erased_meanwhile}
    comparisons = {key: one for key, one in comparisons.items() if key not in erased_meanwhile}
    made = Claim(prepared.token, plans)
    bookings = bookings_of(connection, read, bookings_listed_since)
    with editing(connection, {*(one.key for one in read), *bookings.values()}) as rows:
        announced = [row for row in rows.values() if row.announced_at]
        known = [rows[one.key].pk for one in read if rows[one.key].pk and not one.failure]
        brought_along, moved, newest_versions = set(), [], []
        for fetched in read:
            row = rows[fetched.key]
            if row.pk is None and not fetched.failure:
                row.seen_at = fetched.asked.ours
            was_new = row.submitted_at is None and row.state in NEVER_SETTLED
            was = row.state
            made.add(row, fetched, comparisons.get(fetched.key))
            if fetched.version and fetched.version.instant == row.newest_modified:
                newest_versions.append(fetched.version)
            if row.submitted_at and row.pk and row.state != was:
                moved.append((row, was, fetched.version))
            is_news = row.claim == made.token or (was_new and row.key not in made.deferred)
            if row.key in bookings and (bookings_listed_since or is_news):
                brought_along.add(bookings[row.key])
        for key in brought_along:
            rows[key].request_read()
    if known:
        # Apart from the rest, so that a row that did not change need not be written whole.
        seen_at = min(fetched.asked.ours for fetched in read)
        ApaleoObject.objects.filter(pk__in=known).update(seen_at=seen_at)
    if pks := [row.pk for row in announced if not row.announced_at]:
        objects_settled.send(ApaleoObject, connection=connection, pks=pks)
    left.note_states(connection, moved)
    note_adopted(connection, made.agreeing)
    leave_out.note_changed_entries(connection, newest_versions)

    sending_order = {key: place for place, key in enumerate(plans)}
    made.versions.sort(key=lambda claimed: sending_order[claimed.version.key])
    return made


def bookings_of(
    connection: Connection, read: Sequence[Fetched], unless_seen_since: datetime | None
) -> dict[Key, Key]:
    stays = [one.version for one in read if one.version and one.version.booking_id]
    bookings = {stay.key: Key(BOOKING, stay.booking_id) for stay in stays}
    if not unless_seen_since:
        return bookings
    named = ApaleoObject.objects.named(connection, bookings.values())
    seen = set(named.filter(seen_at__gte=unless_seen_since).as_keys())
    return {key: booking for key, booking in bookings.items() if booking not in seen}
