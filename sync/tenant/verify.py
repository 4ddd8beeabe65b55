"""Holds Apaleo against the engine's rosters and the held guest ids, and mends what differs."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction

from connections.access import Clients
from connections.clients.apaleo import PAGE_SIZE, Apaleo
from connections.clients.engine import Engine
from connections.clients.errors import Side, Unavailable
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
from sync.tenant.check import make_ready
from sync.tenant.compare import Comparison, compare_apart

NOT_HELD = "the connector lacks the guest id"
HELD_NEEDLESSLY = "the connector has a guest id, but nobody is there any more"
OTHER_OWNER = "the engine has moved the record to another guest"


@dataclass(frozen=True)
class Finding:
    fetched: Fetched
    comparison: Comparison
    held: dict[Slot, HeldGuestId]
    differences: dict[Slot, str]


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
        drawn = places[:size]
        places = places[size:]
        for reads in read_places(apaleo, drawn, lengths[BOOKING]):
            size -= len(comparable(reads))
            yield reads


def read_places(apaleo: Apaleo, places: list[int], booking_count: int) -> Iterator[list[Fetched]]:
    """Places count through the bookings, and then through the reservations."""
    indexes_by_page = defaultdict(list)
    for place in places:
        object_type = BOOKING
        if place >= booking_count:
            object_type = RESERVATION
            place -= booking_count
        pages_before, index = divmod(place, PAGE_SIZE)
        indexes_by_page[object_type, pages_before + 1].append(index)

    for (object_type, number), indexes in indexes_by_page.items():
        read_page = apaleo.bookings if object_type == BOOKING else apaleo.reservations
        page = read_page(number=number)
        drawn = [page.items[index] for index in indexes if index < len(page.items)]
        yield fetch.of_documents(object_type, drawn, page.asked, apaleo)


def comparable(reads: Sequence[Fetched]) -> list[Version]:
    """Only a version with people and a date can have a roster."""
    versions = [fetched.version for fetched in reads if fetched.version]
    return [version for version in versions if version.people and version.instant]


def examine(clients: Clients, reads: Sequence[Fetched]) -> list[Finding]:
    """One finding for each comparable version, whether or not it differs."""
    reads = without_erased(clients, reads)
    for fetched in reads:
        if fetched.failure and fetched.failed_at == Side.ENGINE:
            raise Unavailable(Side.ENGINE, f"cannot give the people of {fetched.key}")
    comparisons, failures = compare_apart(clients.engine, comparable(reads))
    if failures:
        raise next(iter(failures.values()))

    rows = ApaleoObject.objects.named(clients.connection, comparisons).by_key()
    slots = HeldGuestId.objects.filter(connection=clients.connection, object__in=rows.values())
    slots_by_object = hold.by_object(slots)

    findings = []
    for fetched in reads:
        if fetched.key not in comparisons:
            continue
        comparison = comparisons[fetched.key]
        row = rows.get(fetched.key)
        held = slots_by_object[row.pk] if row else {}
        differences = comparison.differences or held_differences(clients.engine, comparison, held)
        findings.append(Finding(fetched, comparison, held, differences))
    return findings


def differing(clients: Clients, reads: Sequence[Fetched]) -> tuple[int, list[Finding]]:
    """How many were compared, and those that differ. An edit on its way is no difference."""
    findings = examine(clients, [one for one in reads if not one.wait])

    different = []
    clashing_keys = []
    for finding in findings:
        if finding.comparison.clashes:
            clashing_keys.append(finding.fetched.key)
        elif finding.differences:
            different.append(finding)

    # The engine may only be ahead because of an edit since the page was read.
    reads_again = fetch.fetch(clients.apaleo, clashing_keys)
    for finding in examine(clients, [one for one in reads_again if not one.wait]):
        if finding.differences:
            different.append(finding)
    return len(findings), different


def held_differences(
    engine: Engine, comparison: Comparison, held: dict[Slot, HeldGuestId]
) -> dict[Slot, str]:
    differences = {}
    for slot, entry in comparison.entries.items():
        row = held.get(slot)
        if row is None or row.source_record_id != entry.source_record_id:
            differences[slot] = NOT_HELD
            continue
        # A split that is known is in an operator's hands.
        if row.guest_id == entry.guest_id or row.status != row.Status.ACTIVE:
            continue
        if choice_stands(engine, row, entry.guest_id):
            continue
        # The next refresh follows a merge.
        guest = engine.guest(row.guest_id)
        if not guest or not guest.is_merged_into(entry.guest_id):
            differences[slot] = OTHER_OWNER

    for slot in held:
        if slot not in comparison.entries:
            differences[slot] = HELD_NEEDLESSLY
    return differences


def repair(clients: Clients, findings: Sequence[Finding]) -> Submission:
    """Submits where the people differ. Where only held ids do, no record is sent."""
    comparisons = {finding.fetched.key: finding.comparison for finding in findings}
    ApaleoObject.objects.named(clients.connection, comparisons).take_back()
    reads = [finding.fetched for finding in findings]
    submission = Submission(clients, reads, comparisons=comparisons).complete()

    split_ids = set()
    for finding in findings:
        for slot, text in finding.differences.items():
            if text != OTHER_OWNER:
                continue
            held = finding.held[slot]
            owner = finding.comparison.entries[slot].guest_id
            if clients.engine.guest(held.guest_id):
                split_ids.add(held.guest_id)
            elif owner:
                # The engine does not know the held id, so the slot follows its record.
                values = {"guest_id": owner, "guest_updated_at": ""}
                with transaction.atomic():
                    TenantState.lock(clients.connection)
                    row = HeldGuestId.objects.filter(pk=held.pk)
                    hold.change(clients.connection, row, Change.Cause.ADOPTED, **values)

    # A refresh marks a split for a person to decide.
    refresh_guests(clients, sorted(split_ids))
    return submission


def fetch_again(clients: Clients, key: Key) -> Submission:
    """Processes one object now, going by what the engine holds as well as by the hash."""
    make_ready(clients)
    ApaleoObject.objects.named(clients.connection, [key]).take_back()
    reads = fetch.fetch(clients.apaleo, [key])
    findings = examine(clients, reads)
    if findings:
        return repair(clients, findings)
    return Submission(clients, reads).complete()
