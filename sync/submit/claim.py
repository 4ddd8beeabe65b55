"""Decides under lock which versions are sent, and notes that on their rows.

A claim clears the hash of what it will send, and makes the object due. Whatever then happens to
this process, no hash is left that the engine may not match, and the object is read again.

`ApaleoObject` explains the row's fields. Its `claim` is the token of the claiming submission.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Side
from connections.models import Connection
from sync.erasure import leave_out, left_in_engine
from sync.fetch import Fetched
from sync.guest_ids import hold
from sync.mapping.versions import BOOKING, Key, Version
from sync.models import ApaleoObject, Run, TenantState
from sync.models.stays import DELETED, NOT_COVERED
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
STATE_AFTER_FAILURE = {Side.APALEO: State.UNREADABLE, Side.ENGINE: State.REFUSED}
WENT_BACK = "Apaleo gave an older version than it had given before"


@dataclass(frozen=True)
class Outgoing:
    """A version that is to be sent."""

    row: ApaleoObject
    version: Version
    fetched: Fetched
    plan: Plan
    is_suspect: bool
    """Its last request failed or got no answer."""
    clashes: bool
    """The engine has other people under this version, and keeps them."""
    row_before: ApaleoObject


@transaction.atomic
def claim(clients: Clients, prepared: Prepared, run: Run | None) -> "Decisions":
    connection = clients.connection
    TenantState.lock(connection).require_checked(clients.config)

    reads = prepared.reads
    decisions = Decisions(prepared, erased_since=leave_out.erased_meanwhile(connection, reads))
    full_sync_began = run.began_at if run and run.kind == Run.Kind.FULL else None
    booking_keys = bookings_to_check(connection, reads, full_sync_began)
    keys = {fetched.key for fetched in reads} | set(booking_keys.values())

    with editing(connection, keys) as rows:
        rows_with_deliveries = [row for row in rows.values() if row.announced_at]
        bookings_to_read = set()
        for fetched in reads:
            is_news = decisions.add(rows[fetched.key], fetched)
            if fetched.key in booking_keys and (is_news or full_sync_began):
                bookings_to_read.add(booking_keys[fetched.key])
        for key in bookings_to_read:
            rows[key].request_read()

    # In a query of its own, so that a row with no other change need not be written whole.
    objects = ApaleoObject.objects.filter(connection=connection)
    if decisions.seen_again:
        seen_at = min(fetched.asked.ours for fetched in reads)
        objects.filter(pk__in=decisions.seen_again).update(seen_at=seen_at)

    # Settling a row has cleared its `announced_at`. Its deliveries are then processed.
    settled_pks = [row.pk for row in rows_with_deliveries if row.announced_at is None]
    if settled_pks:
        objects_settled.send(ApaleoObject, connection=connection, pks=settled_pks)

    # Apaleo reports a deleted booking, but not the reservations that went with it.
    deleted_booking_ids = []
    for row in decisions.changed_stays:
        if row.object_type == BOOKING and row.stay_status == DELETED:
            deleted_booking_ids.append(row.object_id)
    objects.filter(booking_id__in=deleted_booking_ids).exclude(stay_status=DELETED).request_read()

    hold.note_changed_stays(connection, decisions.changed_stays)
    left_in_engine.note_states(connection, decisions.state_changes)
    note_adopted(connection, decisions.agreeing)
    leave_out.renew_hashes(connection, decisions.newest_versions)
    return decisions


def bookings_to_check(
    connection: Connection, reads: Sequence[Fetched], full_sync_began: datetime | None
) -> dict[Key, Key]:
    """Each reservation's booking, which may have to be read too.

    Apaleo does not list bookings by change, so a booking is read when a reservation has news.
    A full sync has listed the bookings already, and reads only those that its listing missed.
    """
    booking_keys = {}
    for fetched in reads:
        if fetched.version and fetched.version.booking_id:
            booking_keys[fetched.key] = Key(BOOKING, fetched.version.booking_id)
    if full_sync_began is None:
        return booking_keys

    bookings = ApaleoObject.objects.named(connection, booking_keys.values())
    listed = set(bookings.filter(seen_at__gte=full_sync_began).as_keys())
    return {key: booking for key, booking in booking_keys.items() if booking not in listed}


class Decisions:
    """Writes the decision for each read onto its row, and collects what follows from them."""

    def __init__(self, prepared: Prepared, erased_since: set[Key]) -> None:
        """What was prepared for an object is void if someone was erased from it since."""
        self.token = prepared.token
        self.at = timezone.now()
        self.plans = {key: plan for key, plan in prepared.plans.items() if key not in erased_since}
        self.comparisons: Mapping[Key, Comparison] = {
            key: comparison
            for key, comparison in prepared.comparisons.items()
            if key not in erased_since
        }

        self.outgoing: dict[Key, Outgoing] = {}
        self.deferred: set[Key] = set()
        self.failed: list[ApaleoObject] = []
        self.agreeing: list[tuple[ApaleoObject, Comparison]] = []
        """The engine has their people, so their guest ids come from its rosters."""
        self.seen_again: list[int] = []
        self.state_changes: list[left_in_engine.StateChange] = []
        self.changed_stays: list[ApaleoObject] = []
        self.newest_versions: list[Version] = []

    @property
    def versions(self) -> list[Outgoing]:
        """In the order in which their identifiers were planned."""
        return [self.outgoing[key] for key in self.plans if key in self.outgoing]

    def add(self, row: ApaleoObject, fetched: Fetched) -> bool:
        """Returns whether the object has news: it is to be sent, or was never read before."""
        state_before = row.state
        is_first_time = row.is_new
        if not fetched.failure and row.pk:
            self.seen_again.append(row.pk)
        elif not fetched.failure:
            row.seen_at = fetched.asked.ours

        self.write_decision(row, fetched)

        if fetched.version and fetched.version.instant == row.newest_modified:
            self.newest_versions.append(fetched.version)
        if row.pk and row.submitted_at and row.state != state_before:
            self.state_changes.append(
                left_in_engine.StateChange(row, state_before, fetched.version)
            )
        return row.key in self.outgoing or (is_first_time and row.key not in self.deferred)

    def write_decision(self, row: ApaleoObject, fetched: Fetched) -> None:
        comparison = if_current(self.comparisons.get(row.key), row, self.at)
        decision = decide(row, fetched, comparison)
        if decision == Decision.IGNORE:
            return
        if decision == Decision.FAIL:
            # The engine is asked about a dismissed object only once it has a new version.
            if fetched.failed_at == Side.ENGINE:
                row.end_dismissal()
            reason = fetched.failure or WENT_BACK
            row.fail(STATE_AFTER_FAILURE[fetched.failed_at], reason, fetched.asked.ours)
            self.failed.append(row)
            return
        if decision == Decision.READ_AGAIN and row.announced_at:
            row.due_at = row.announced_at + READABLE_AFTER
            self.deferred.add(row.key)
            return

        # The row keeps the newest stay and date, whether or not anything is sent.
        version = fetched.version
        if version:
            stay = version.stay
        else:
            stay = row.stay._replace(stay_status=DELETED if fetched.gone else NOT_COVERED)
        if row.submitted_at and stay != row.stay:
            self.changed_stays.append(row)
        row.stay = stay
        if version and version.instant and not fetched.from_the_future:
            row.newest_modified = version.instant

        if version and decision == Decision.DEFER:
            # It was edited just now. Note when it was first read, to tell when its second is over.
            was_noted_by_fast_clock = row.fresh_at and row.fresh_at > self.at
            if not version.is_dated(row.fresh_version) or was_noted_by_fast_clock:
                row.fresh_version = version.modified
                row.fresh_at = self.at
            row.state = State.DEFERRED
            row.read_after = timezone.now()
            row.due_at = row.read_after + fetched.wait
            self.deferred.add(row.key)
        elif decision == Decision.SEND and row.key not in self.plans:
            # It has no plan: a contact is on its way for someone else, or its row has changed.
            row.state = State.DEFERRED
            row.keep_unsettled(fetched.asked.ours)
            row.due_at = timezone.now() + ASK_AGAIN_AFTER
            self.deferred.add(row.key)
        elif version and decision == Decision.SEND:
            self.claim_for_sending(row, fetched, version, comparison)
        else:
            self.settle(row, fetched, decision, comparison)

    def claim_for_sending(
        self, row: ApaleoObject, fetched: Fetched, version: Version, comparison: Comparison | None
    ) -> None:
        clashes = comparison is not None and comparison.clashes
        is_suspect = row.claim is not None
        plan = self.plans[row.key]
        self.outgoing[row.key] = Outgoing(
            row, version, fetched, plan, is_suspect, clashes, copy(row)
        )

        if clashes or not version.instant:
            # These people will not be the roster, so their hash must not suppress the next version.
            row.claimed_hash = ""
        elif not version.is_dated(row.claimed_version):
            # A version keeps the hash of its first claim, since the engine keeps its first records.
            row.claimed_hash = version.hash
            row.claimed_people = version.people_hash

        row.claim = self.token
        row.claimed_version = version.modified
        row.hash = ""
        row.state = State.SENDING
        row.end_dismissal()
        row.keep_unsettled(fetched.asked.ours)
        row.due_at = self.at + CLAIM_TERM

    def settle(
        self, row: ApaleoObject, fetched: Fetched, decision: Decision, comparison: Comparison | None
    ) -> None:
        """Nothing is to be sent."""
        if comparison:
            self.agreeing.append((row, comparison))
        if comparison and decision == Decision.ADOPT:
            # Make the row look as if this connector had sent what the engine has.
            row.hash = row.claimed_hash = comparison.as_stored.hash
            row.claimed_people = comparison.version.people_hash
            row.submitted_version = row.claimed_version = comparison.engine_version
            row.submitted_at = self.at

        # A delivery that came after this read began still needs a read of its own.
        if row.needs_read_after(fetched.asked.ours):
            return
        if decision == Decision.STAY_DISMISSED:
            row.due_at = None
        elif decision == Decision.ADOPT:
            row.settle(State.ADOPTED)
        else:
            row.settle(State(decision.name))
