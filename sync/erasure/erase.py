"""Releases a person's held guest ids, and keeps them off their objects from then on."""

import time
from datetime import datetime
from uuid import uuid4

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from connections import activity
from connections.access import Clients
from connections.clients.errors import Refilling, Stopped
from connections.models import Connection
from sync.erasure.find import NO_RECORD, GuestRecords, NoOneGuest, find
from sync.erasure.leave_out import erasures_of
from sync.erasure.remember import erasures_for
from sync.erasure.waiting import waiting_entries
from sync.guest_ids import hold
from sync.models import (
    ApaleoObject,
    Change,
    Erasure,
    HeldGuestId,
    LeftGuestId,
    Marks,
    Run,
    SyncState,
    TenantState,
    WithheldContact,
)
from sync.models.objects import ObjectQuerySet

# Seconds to wait for a request that has the person on its way to the engine.
LONGEST_WAIT = 10


class MergedAway(Stopped):
    """An unmerge may since have parted the two again, so the survivor could be someone else."""

    def __init__(self, survivor: str) -> None:
        self.survivor = survivor
        super().__init__(
            f"That guest was merged into {survivor}, so nothing was erased. "
            "Check that this is the right person, and erase that id"
        )


class FullSyncOpen(Stopped):
    message = (
        "A full sync may still send more stays of this person, so nothing was erased. "
        "Erase once it has ended"
    )


class OnItsWay(Stopped):
    message = (
        "A stay of this person is on its way to the engine, so nothing was erased. "
        "Try again in two minutes"
    )


def erase(clients: Clients, guest_id: str, by: str) -> tuple[GuestRecords, int]:
    """Gives the records for the engine's administrator to delete, and how many ids it released."""
    connection = clients.connection
    give_up_at = time.monotonic() + LONGEST_WAIT
    while True:
        listed_at = timezone.now()
        guest = find_erasable(clients, guest_id)
        erasures = erasures_for(clients, guest, waiting=waiting_entries(clients, guest))
        new_owners = owners_of_split_slots(clients, guest)

        with transaction.atomic():
            TenantState.lock(connection)
            refuse_during_full_sync(connection)
            # The list is final unless something of the person's was sent since it was begun.
            objects = objects_around(connection, guest)
            sent_since = objects.filter(submitted_at__range=(listed_at, timezone.now()))
            if not is_on_its_way(clients, guest, listed_at) and not sent_since.exists():
                save_erasures(connection, erasures)
                released = release(connection, guest, new_owners)
                activity.record(connection.name, by, f"erased the guest {guest.guest_id}")
                return guest, released

        while is_on_its_way(clients, guest, timezone.now()) and time.monotonic() < give_up_at:
            time.sleep(0.1)
        if time.monotonic() >= give_up_at:
            raise OnItsWay


def find_erasable(clients: Clients, guest_id: str) -> GuestRecords:
    """Raises where erasing this id now would miss the person, or hit another."""
    connection = clients.connection
    guest = find(clients, guest_id)
    if guest.guest_id != guest_id.strip().lower():
        raise MergedAway(guest.guest_id)
    if not guest.records:
        raise NoOneGuest(NO_RECORD)
    refuse_during_full_sync(connection)

    left = LeftGuestId.objects.filter(connection=connection)
    if not guest.search.records and left.filter(guest_id=guest.guest_id, leads__isnull=False):
        raise NoOneGuest(
            "That id is from before a refill, and the person has another one now. "
            "Search for their email or phone, or open one of their other stays"
        )

    is_placeholder = guest.search.records and not guest.search.person.descriptions
    if is_placeholder:
        objects = ApaleoObject.objects.named(connection, {record.key for record in guest.records})
        left = left.filter(object__in=objects)
        if left_ids := sorted(set(left.values_list("guest_id", flat=True)) - {guest.guest_id}):
            raise NoOneGuest(
                "That guest is only the placeholder that replaced a name. "
                f"The engine has the person under {', '.join(left_ids)}"
            )
    return guest


def refuse_during_full_sync(connection: Connection) -> None:
    """The list is made from the engine, which has only part of the account until then."""
    if TenantState.objects.get(connection=connection).is_refilling:
        raise Refilling
    if Run.objects.filter(connection=connection, kind=Run.Kind.FULL).open().exists():
        raise FullSyncOpen
    has_begun = Run.objects.filter(connection=connection, kind=Run.Kind.FULL).exists()
    is_requested = SyncState.objects.get(connection=connection).full_sync_requested_at
    if has_begun and is_requested and not connection.sync_points.exists():
        raise FullSyncOpen


def objects_around(connection: Connection, guest: GuestRecords) -> ObjectQuerySet:
    """The person's objects, and the others of those bookings."""
    ids = set(guest.search.on_bookings)
    ids.update(record.key.id for record in guest.records)
    return ApaleoObject.objects.of_bookings(connection, ids)


def is_on_its_way(clients: Clients, guest: GuestRecords, at: datetime) -> bool:
    """Whether a request that was open then, or since, joins the guest or has one of their stays."""
    marks = Marks.objects.open_after(clients.config, at)
    if marks.name_any(clients.config, guest.guest_ids):
        return True
    sending = objects_around(clients.connection, guest).filter(state=ApaleoObject.State.SENDING)
    return sending.filter(claim__in=marks.values("claim")).exists()


def owners_of_split_slots(clients: Clients, guest: GuestRecords) -> dict[int, str]:
    """A slot whose record was split off, and that still holds this id, is someone else's."""
    held = HeldGuestId.objects.filter(
        connection=clients.connection, guest_id__in=guest.search.guest_ids
    )
    own_records = [record.source_record_id for record in guest.records]
    slots = held.awaiting_person().exclude(source_record_id__in=own_records)

    owners = {}
    for slot in slots.select_related("object"):
        roster = clients.engine.roster(*slot.object.key)
        if roster and (owner := roster.owner(slot.source_record_id)):
            owners[slot.pk] = owner
    return owners


def save_erasures(connection: Connection, erasures: list[Erasure]) -> None:
    """Erasing a person again replaces their rows."""
    earlier = erasures_of(connection, {erasure.object_id for erasure in erasures})
    for erasure in erasures:
        for old in earlier.get(erasure.key, []):
            if erasure.replaces(old):
                erasure.source_record_ids = sorted(
                    {*erasure.source_record_ids, *old.source_record_ids}
                )
                old.delete()
            else:
                # This person was their companion, and no hash of them may stay.
                old.companion_hashes = old.name_hashes = []
                old.save()
    Erasure.objects.bulk_create(erasures)

    # These hashes have no salt, so a guess at the person's name and email could be tested.
    objects = ApaleoObject.objects.named(connection, [erasure.key for erasure in erasures])
    objects.update(hash="", claimed_hash="", claimed_people="")
    # A process that was thought dead must not bring the ids back with a late answer.
    objects.exclude(claim=None).update(claim=uuid4())


def release(connection: Connection, guest: GuestRecords, new_owners: dict[int, str]) -> int:
    slots = HeldGuestId.objects.filter(connection=connection)
    for pk, owner in new_owners.items():
        hold.change(
            connection,
            slots.filter(pk=pk),
            Change.Cause.ERASED,
            guest_id=owner,
            status=HeldGuestId.Status.ACTIVE.value,
            current_guest_ids=None,
        )

    objects = ApaleoObject.objects.named(connection, {record.key for record in guest.records})
    record_ids = [record.source_record_id for record in guest.records]
    of_guest = Q(connection=connection, object__in=objects, source_record_id__in=record_ids)
    # Until the engine has deleted these records, only their notes lead a search to them.
    WithheldContact.objects.filter(of_guest).update(is_superseded=True)
    # After a refill, such a row names a record that only the earlier tenant has.
    by_id = Q(connection=connection, guest_id__in=guest.guest_ids)
    LeftGuestId.objects.filter(of_guest | by_id).delete()
    return hold.release(connection, HeldGuestId.objects.filter(of_guest), Change.Cause.ERASED)
