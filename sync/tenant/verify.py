"""Holds Apaleo against the engine's rosters and the held guest ids, and mends what differs."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction

from connections.access import Clients
from connections.clients.apaleo import PAGE_SIZE, Apaleo
from connections.clients.engine import Engine, Entry
from connections.clients.errors import Side, Stopped, Unavailable
from connections.clients.threads import OneAhead
from sync import fetch
from sync.erasure.leave_out import without_erased
from sync.fetch import Fetched
from sync.guest_ids import hold
from sync.mapping.versions import BOOKING, RESERVATION, Key, Slot, Version
from sync.models import ApaleoObject, Change, HeldGuestId, TenantState
from sync.runs import listing
from sync.runs.refresh import choice_stands, refresh_guests
from sync.submit.path import Submission
from sync.submit.ready import make_ready
from sync.tenant.compare import Comparison, compare_all

NOT_HELD = "no guest id is held for the engine's record"
HELD_NEEDLESSLY = "a guest id is held for a slot that is gone"
OTHER_OWNER = "the held guest id no longer owns the record"


@dataclass(frozen=True)
class Finding:
    fetched: Fetched
    comparison: Comparison
    held: dict[Slot, HeldGuestId]
    differences: dict[Slot, str]

    def __str__(self) -> str:
        said = "; ".join(f"{slot} {text}" for slot, text in self.differences.items())
        return f"{self.fetched.key}: {said}"


def everything(apaleo: Apaleo) -> Iterator[list[Fetched]]:
    with OneAhead(listing.steps(apaleo, listing.Cursor(booking_page=1))) as steps:
        for step in steps:
            yield fetch.of_documents(step.type, step.documents, step.asked, apaleo)


def counts(apaleo: Apaleo) -> dict[str, int]:
    return {BOOKING: apaleo.bookings(size=1).count, RESERVATION: apaleo.first_reservation().count}


def sample(apaleo: Apaleo, size: int) -> Iterator[list[Fetched]]:
    """Drawn from Apaleo's lists, so that an object the connector never saw can be among them."""
    lengths = counts(apaleo)
    places = list(range(sum(lengths.values())))
    random.shuffle(places)
    # Another property's booking, or an object with nobody on it, takes another draw.
    while size and places:
        drawn, places = places[:size], places[size:]
        for read in read_places(apaleo, drawn, lengths[BOOKING]):
            size -= len(comparable(read))
            yield read


def read_places(apaleo: Apaleo, places: list[int], bookings: int) -> Iterator[list[Fetched]]:
    """Places count through the bookings, and then through the reservations."""
    wanted = defaultdict(list)
    for place in places:
        object_type, place = (
            (BOOKING, place) if place < bookings else (RESERVATION, place - bookings)
        )
        wanted[object_type, place // PAGE_SIZE + 1].append(place % PAGE_SIZE)
    for (object_type, number), indexes in wanted.items():
        page = (apaleo.bookings if object_type == BOOKING else apaleo.reservations)(number=number)
        drawn = [page.items[index] for index in indexes if index < len(page.items)]
        yield fetch.of_documents(object_type, drawn, page.asked, apaleo)


def comparable(read: Sequence[Fetched]) -> list[Version]:
    return [r.version for r in read if r.version and r.version.people and r.version.instant]


def examine(clients: Clients, read: Sequence[Fetched]) -> list[Finding]:
    """One finding for each version that can have a roster, whether or not it differs."""
    read = without_erased(clients, read)
    for fetched in read:
        if fetched.failure and fetched.failed_at == Side.ENGINE:
            raise Unavailable(Side.ENGINE, f"cannot give the roster of {fetched.key}")
    comparisons = compare_all(clients.engine, comparable(read))
    held: dict[Key, dict[Slot, HeldGuestId]] = defaultdict(dict)
    rows = ApaleoObject.objects.named(clients.connection, comparisons)
    keys = {pk: Key(*key) for pk, *key in rows.values_list("pk", "object_type", "object_id")}
    for slot in HeldGuestId.objects.filter(connection=clients.connection, object__in=list(keys)):
        held[keys[slot.object_id]][slot.slot] = slot
    return [
        Finding(
            fetched,
            found,
            held[fetched.key],
            found.differences or held_differences(clients.engine, found, held[fetched.key]),
        )
        for fetched in read
        if (found := comparisons.get(fetched.key))
    ]


def differing(clients: Clients, read: Sequence[Fetched]) -> tuple[int, list[Finding]]:
    """How many were compared, and those that differ. An edit on its way is no difference."""
    findings = examine(clients, [fetched for fetched in read if not fetched.wait])
    faulty = [finding for finding in findings if finding.differences]
    overtaken = [f.fetched.key for f in faulty if f.comparison.clashes]
    again = [r for r in fetch.fetch(clients.apaleo, overtaken) if not r.wait]
    faulty = [finding for finding in faulty if not finding.comparison.clashes]
    return len(findings), faulty + [f for f in examine(clients, again) if f.differences]


def held_differences(
    engine: Engine, found: Comparison, held: dict[Slot, HeldGuestId]
) -> dict[Slot, str]:
    entries = found.entries
    said = {slot: held_difference(engine, held.get(slot), entry) for slot, entry in entries.items()}
    said |= {slot: HELD_NEEDLESSLY for slot in held if slot not in entries}
    return {slot: text for slot, text in said.items() if text}


def held_difference(engine: Engine, slot: HeldGuestId | None, entry: Entry) -> str:
    if slot is None or slot.source_record_id != entry.source_record_id:
        return NOT_HELD
    # A split that is known is in an operator's hands.
    is_known = slot.guest_id == entry.guest_id or slot.status != slot.Status.ACTIVE
    if is_known or choice_stands(engine, slot, entry.guest_id):
        return ""
    guest = engine.guest(slot.guest_id)
    merged = guest and guest.status == "MERGED" and guest.current_guest_ids == [entry.guest_id]
    return "" if merged else OTHER_OWNER


def repair(clients: Clients, findings: Sequence[Finding]) -> Submission:
    """Submit where the people differ. Where only held ids do, no record is sent."""
    comparisons = {finding.fetched.key: finding.comparison for finding in findings}
    ApaleoObject.objects.named(clients.connection, comparisons).take_back()
    read = [finding.fetched for finding in findings]
    submission = Submission(clients, read, comparisons=comparisons).complete()
    moved = [
        (finding.held[slot], finding.comparison.entries[slot])
        for finding in findings
        for slot, text in finding.differences.items()
        if text == OTHER_OWNER
    ]
    known = set()
    for slot, entry in moved:
        if clients.engine.guest(slot.guest_id):
            known.add(slot.guest_id)
        elif entry.guest_id:
            row = HeldGuestId.objects.filter(connection=clients.connection, pk=slot.pk)
            with transaction.atomic():
                TenantState.lock(clients.connection)
                owner = {"guest_id": entry.guest_id, "guest_updated_at": ""}
                hold.change(clients.connection, row, Change.Cause.ADOPTED, **owner)
    # A split is marked for a person, not decided here.
    refresh_guests(clients, sorted(known))
    return submission


def fetch_again(clients: Clients, key: Key) -> Submission:
    """Process one object now, going by what the engine holds as well as by the hash."""
    if not make_ready(clients, should_end=lambda: True):
        raise Stopped("A refill is still dropping the old state. Fetch it after that")
    ApaleoObject.objects.named(clients.connection, [key]).take_back()
    read = fetch.fetch(clients.apaleo, [key])
    findings = examine(clients, read)
    return repair(clients, findings) if findings else Submission(clients, read).complete()
