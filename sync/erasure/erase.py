"""Releases a guest's held ids, forgets their contacts, and bars them from their objects."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import uuid4

from django.db import transaction

from connections import activity
from connections.access import Clients
from connections.clients.errors import Stopped
from connections.config import digest
from connections.models import Connection
from sync import fetch
from sync.erasure.find import Found, GuestRecords
from sync.mapping.ledger import Request
from sync.mapping.likeness import Digests, Likeness
from sync.mapping.records import members, stored_identity
from sync.mapping.versions import Person, instant
from sync.models import (
    ApaleoObject,
    Change,
    Contact,
    Erasure,
    HeldGuestId,
    LeftGuestId,
    TenantState,
    WithheldContact,
)
from sync.models.objects import any_of
from sync.submit import erasure_key, hold
from sync.submit.screen import marks

EARLIEST = datetime.min.replace(tzinfo=UTC)


def erase(clients: Clients, guest: GuestRecords, by: str) -> int:
    """Gives the number of held ids released. The engine's administrator deletes the records."""
    connection, record_ids = clients.connection, [one.source_record_id for one in guest.records]
    objects = ApaleoObject.objects.named(connection, {one.key for one in guest.records})
    held = HeldGuestId.objects.filter(
        connection=connection, object__in=objects, source_record_id__in=record_ids
    )
    people = {one.source_record_id: as_sent(one) for one in guest.records if one.payload}
    people |= in_apaleo(
        clients, list(held.exclude(source_record_id__in=people).select_related("object"))
    )
    with transaction.atomic():
        state = TenantState.lock(connection)
        state.require_current(clients.config)
        bar(connection, guest.records, people, erasure_key.current(state, clients.config))
        forget(connection, [person for person in people.values() if person])
        for slot in held:
            own = {"object": slot.object_id, "role": slot.role, "position": slot.position}
            WithheldContact.objects.filter(connection=connection, **own).delete()
        LeftGuestId.objects.filter(connection=connection, source_record_id__in=record_ids).delete()
        # A submission that is on its way must not bring the ids back. Its object is read again.
        objects.exclude(claim=None).update(claim=uuid4())
        released = hold.release(connection, held, Change.Cause.ERASED)
        activity.record(connection.name, by, f"erased the guest {guest.guest_id}")
    return released


def as_sent(found: Found) -> Person | None:
    payload = found.payload or {}
    return Person(found.slot, stored_identity(payload), members(payload, "person"))


def in_apaleo(clients: Clients, slots: Sequence[HeldGuestId]) -> dict[str, Person | None]:
    """For records that the engine has deleted. None where the people have changed since."""
    read = {
        one.key: one for one in fetch.fetch(clients.apaleo, list({s.object.key for s in slots}))
    }
    people = {}
    for slot in slots:
        fetched = read[slot.object.key]
        if fetched.failure:
            raise Stopped(f"{fetched.key}: {fetched.failure}")
        version = fetched.version
        if version and len(version.placeholders) < len(version.people):
            same = (
                version.hash == slot.object.hash
                or version.people_hash == slot.object.claimed_people
            )
            there = {
                person.slot: person for person in version.people if same and not slot.object.claim
            }
            people[slot.source_record_id] = there.get(slot.slot)
    return people


def bar(
    connection: Connection, records: Sequence[Found], people: dict[str, Person | None], key: str
) -> None:
    digests, on_object = Digests(key), defaultdict(list)
    for found in records:
        on_object[found.key].append(found)
    rows = Erasure.objects.filter(connection=connection)
    for object_key, own in on_object.items():
        ids = [found.source_record_id for found in own]
        earlier = rows.filter(any_of([object_key]))
        if any({*ids} <= {*row.source_record_ids} for row in earlier):
            continue
        # In older versions it is the same person again, maybe in another slot.
        newest = max(own, key=lambda one: instant(one.version) or EARLIEST).version
        for found in (one for one in own if one.version == newest):
            row = Erasure(connection=connection, source_record_ids=ids, keyed_by=digest(key))
            row.object_type, row.object_id = object_key
            if person := people.get(found.source_record_id):
                claimant = Request.of(object_key.id, person, digests).claimant
                row.likeness = str(claimant.likeness) if claimant else ""
                row.marks = marks(object_key.id, person, digests)
            elif found.source_record_id in people:
                row.keyed_by = ""
            row.save()


def forget(connection: Connection, people: Sequence[Person]) -> None:
    """Both the contacts that they kept, and their likeness on those withheld from them."""
    rows, digests = (
        Contact.objects.filter(connection=connection),
        Digests(connection.config.webhook_secret),
    )
    for request in (Request.of("", person, digests) for person in people):
        for row in rows.filter(digest__in=request.claimable):
            assert request.claimant
            if row.keeper and request.claimant.match(Likeness.parse(row.likeness)):
                rows.filter(keeper=row.keeper).delete()
                continue
            rivals = row.rivals.splitlines()
            others = [one for one in rivals if not request.claimant.match(Likeness.parse(one))]
            rows.filter(pk=row.pk).update(rivals="\n".join(others))
        rows.filter(digest__in=request.claimable, keeper="", rivals="").delete()
