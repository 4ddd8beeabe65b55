"""Releases a guest's held ids, forgets their contacts, and bars them from their objects."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

from django.db import transaction

from connections import activity
from connections.access import Clients
from connections.clients.errors import Stopped
from connections.config import digest
from connections.models import Connection
from sync import fetch
from sync.erasure.find import Found, GuestRecords, NoOneGuest, find
from sync.mapping.ledger import Request
from sync.mapping.likeness import Digests, Likeness
from sync.mapping.portrait import Portrait
from sync.mapping.records import members, stored_identity
from sync.mapping.versions import Key, Person, Version, instant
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

EARLIEST = datetime.min.replace(tzinfo=UTC)


def erase(clients: Clients, guest: GuestRecords, by: str) -> tuple[GuestRecords, int]:
    """Gives the records for the engine's administrator to delete, and how many ids it released."""
    released = bar_and_release(clients, guest)
    activity.record(clients.connection.name, by, f"erased the guest {guest.guest_id}")
    # More may have been sent since the list was made. Nothing is from here on.
    with suppress(NoOneGuest):
        if new := [
            one for one in find(clients, guest.guest_id).records if one not in guest.records
        ]:
            guest = replace(guest, records=[*guest.records, *new])
            released += bar_and_release(clients, guest)
    return guest, released


def bar_and_release(clients: Clients, guest: GuestRecords) -> int:
    connection, record_ids = clients.connection, [one.source_record_id for one in guest.records]
    objects = ApaleoObject.objects.named(connection, {one.key for one in guest.records})
    slots = HeldGuestId.objects.filter(connection=connection).select_related("object")
    held = slots.filter(object__in=objects, source_record_id__in=record_ids)
    versions = in_apaleo(clients, {one.key for one in guest.records})
    people = {one.source_record_id: as_sent(one) for one in guest.records if one.payload}
    for slot in held.exclude(source_record_id__in=people):
        version = versions.get(slot.object.key)
        if version and len(version.placeholders) < len(version.people):
            people[slot.source_record_id] = still_in(slot, version)
    # A slot whose record was split off, and that awaits a person, is someone else's.
    strays = list(
        slots.filter(guest_id=guest.guest_id)
        .exclude(source_record_id__in=record_ids)
        .awaiting_person()
    )
    rosters = clients.engine.rosters({slot.object.key for slot in strays})
    with transaction.atomic():
        state = TenantState.lock(connection)
        state.require_current(clients.config)
        bar(connection, guest.records, people, versions, erasure_key.current(state, clients.config))
        forget(connection, [person for person in people.values() if person])
        for slot in held:
            own = {"object": slot.object_id, "role": slot.role, "position": slot.position}
            WithheldContact.objects.filter(connection=connection, **own).delete()
        for slot in strays:
            if (roster := rosters[slot.object.key]) and (
                owner := roster.owner(slot.source_record_id)
            ):
                row, active = slots.filter(pk=slot.pk), HeldGuestId.Status.ACTIVE.value
                hold.change(
                    connection,
                    row,
                    Change.Cause.ERASED,
                    guest_id=owner,
                    status=active,
                    current_guest_ids=None,
                )
        LeftGuestId.objects.filter(connection=connection, source_record_id__in=record_ids).delete()
        # A submission that is on its way must not bring the ids back. Its object is read again.
        objects.exclude(claim=None).update(claim=uuid4())
        return hold.release(connection, held, Change.Cause.ERASED)


def as_sent(found: Found) -> Person | None:
    payload = found.payload or {}
    return Person(found.slot, stored_identity(payload), members(payload, "person"))


def in_apaleo(clients: Clients, keys: Collection[Key]) -> dict[Key, Version]:
    read = fetch.fetch(clients.apaleo, list(keys))
    for fetched in (one for one in read if one.failure):
        raise Stopped(f"{fetched.key}: {fetched.failure}")
    return {one.key: one.version for one in read if one.version}


def still_in(slot: HeldGuestId, version: Version) -> Person | None:
    """For a record that the engine has deleted. None if the people have changed since."""
    row = slot.object
    is_same = not row.claim and (
        version.hash == row.hash or version.people_hash == row.claimed_people
    )
    return next((one for one in version.people if is_same and one.slot == slot.slot), None)


def bar(
    connection: Connection,
    records: Sequence[Found],
    people: Mapping[str, Person | None],
    versions: Mapping[Key, Version],
    key: str,
) -> None:
    digests, on_object = Digests(key), defaultdict(list)
    for found in records:
        on_object[found.key].append(found)
    for object_key, own in on_object.items():
        ids = [found.source_record_id for found in own]
        rows = Erasure.objects.filter(any_of([object_key]), connection=connection)
        if earlier := [row.pk for row in rows if {*ids} & {*row.source_record_ids}]:
            known = {one for row in rows.filter(pk__in=earlier) for one in row.source_record_ids}
            rows.filter(pk__in=earlier).update(source_record_ids=sorted({*ids, *known}))
            continue
        # In older versions it is the same person again, maybe in another slot.
        newest = max(own, key=lambda one: instant(one.version) or EARLIEST).version
        for found in (one for one in own if one.version == newest):
            row = Erasure(connection=connection, source_record_ids=ids, keyed_by=digest(key))
            row.object_type, row.object_id = object_key
            if person := people.get(found.source_record_id):
                row.portrait = portrait = Portrait.of(person, digests)
                there = versions[object_key].people if object_key in versions else ()
                row.companions = companions_of(portrait, there, digests)
            elif found.source_record_id in people:
                row.keyed_by = ""
            row.save()


def companions_of(erased: Portrait, people: Sequence[Person], digests: Digests) -> list[Portrait]:
    """Everyone but the best fit, so that a namesake is told from the erased person later on."""
    fits = [erased.fit(person, digests) for person in people]
    best = max(fits, default=None)
    others = (one for one, fit in zip(people, fits, strict=True) if fit != best or not any(fit))
    return [Portrait.of(person, digests) for person in others]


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
