"""Notes the guests that Apaleo has dropped from an object, so that they can still be erased."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from connections.models import Connection
from sync.mapping.versions import Key, Slot, Version, instant
from sync.models import ApaleoObject, HeldGuestId, LeftGuestId, Merge
from sync.people.placeholders import placeholder_slots

Cause = LeftGuestId.Cause
State = ApaleoObject.State

MOST_LEADS = 5
CAUSE_BY_STATE = {State.GONE.value: Cause.DELETED, State.NOBODY.value: Cause.EMPTIED}


class StateChange(NamedTuple):
    row: ApaleoObject
    state_before: str
    version: Version | None


def note_states(connection: Connection, changes: Sequence[StateChange]) -> None:
    returned = []
    for row, state_before, version in changes:
        slots = HeldGuestId.objects.filter(connection=connection, object=row)
        if row.state in CAUSE_BY_STATE:
            note_left(connection, slots, CAUSE_BY_STATE[row.state])
        elif version and row.state == State.CLASHED:
            held_before = {held.slot: held for held in slots}
            note_anonymised(connection, [(version, held_before)])
        elif version and state_before in CAUSE_BY_STATE and has_anyone_named(version):
            returned.append(row)

    dropped = LeftGuestId.objects.filter(connection=connection, cause__in=CAUSE_BY_STATE.values())
    dropped.filter(object__in=returned).delete()


def note_anonymised(
    connection: Connection,
    objects: Sequence[tuple[Version, Mapping[Slot, HeldGuestId]]],
    still_held: Container[tuple[int, str]] = (),
) -> None:
    """Takes new versions with their old slots. A new placeholder name means anonymised.

    `still_held` has an object's primary key and a guest id, for each guest who is still on it.
    """
    anonymised = []
    for version, held_before in objects:
        placeholders = placeholder_slots(version)
        # Slots shift, so a placeholder that was there already may only have moved.
        placeholders_before = sum(held.is_placeholder for held in held_before.values())
        if len(placeholders) <= placeholders_before:
            continue

        is_nobody_named = not has_anyone_named(version)
        for slot, held in held_before.items():
            is_replaced = is_nobody_named or slot in placeholders
            if is_replaced and (held.object_id, held.guest_id) not in still_held:
                anonymised.append(held)
    note_left(connection, anonymised, Cause.ANONYMISED)


def has_anyone_named(version: Version) -> bool:
    return len(placeholder_slots(version)) < len(version.people)


def note_left(connection: Connection, slots: Iterable[HeldGuestId], cause: str) -> None:
    rows = []
    for held in slots:
        if held.is_placeholder:
            continue
        row = LeftGuestId(
            connection=connection,
            object_id=held.object_id,
            role=held.role,
            position=held.position,
            guest_id=held.guest_id,
            source_record_id=held.source_record_id,
            cause=cause,
        )
        rows.append(row)
    LeftGuestId.objects.bulk_create(rows, ignore_conflicts=True)


def take_survivors_ids(connection: Connection) -> None:
    rows = LeftGuestId.objects.filter(connection=connection)
    merges = Merge.objects.filter(connection=connection)
    for merge in merges.filter(absorbed__in=rows.values("guest_id")):
        rows.filter(guest_id=merge.absorbed).update(guest_id=merges.survivor_of(merge.absorbed))


def note_leads(connection: Connection, slots: QuerySet[HeldGuestId]) -> None:
    """A refill is about to drop these slots, and the new tenant will give their guests new ids."""
    rows = LeftGuestId.objects.filter(connection=connection)
    for slot in slots.filter(guest_id__in=rows.values("guest_id")).select_related("object"):
        stay = slot.object
        if stay.state in CAUSE_BY_STATE:
            continue
        # A slot shows the same person only under the same version.
        is_sure = stay.hash and not stay.read_after and slot.status == slot.Status.ACTIVE
        version = stay.newest_modified if is_sure and not slot.decided_at else None
        lead = [*stay.key, *slot.slot, str(version)]

        of_guest = rows.filter(guest_id=slot.guest_id)
        leads = of_guest[0].leads or []
        of_guest.update(leads=[*leads, lead][-MOST_LEADS:])


def follow_leads(connection: Connection) -> None:
    """Once a full sync has filled the tenant, gives each row its guest's present id."""
    for row in LeftGuestId.objects.filter(connection=connection, leads__isnull=False):
        for object_type, object_id, role, position, version in row.leads or []:
            stay = ApaleoObject.objects.named(connection, [Key(object_type, object_id)])
            unchanged = stay.filter(newest_modified=instant(version), read_after=None)
            slots = HeldGuestId.objects.filter(object__in=unchanged, role=role, position=position)
            if instant(version) and (slot := slots.first()):
                row.guest_id = slot.guest_id
                row.leads = None
                row.save()
                break
