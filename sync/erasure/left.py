"""Notes the guests that Apaleo has dropped from an object, so that they can still be erased."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from connections.models import Connection
from sync.mapping.versions import Slot, Version
from sync.models import ApaleoObject, HeldGuestId, LeftGuestId
from sync.people.placeholders import placeholder_slots

Cause = LeftGuestId.Cause
State = ApaleoObject.State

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


def note_returned(connection: Connection, record_ids: Collection[str]) -> None:
    """These are earlier records of people who are on their object again under their own name."""
    LeftGuestId.objects.filter(connection=connection, source_record_id__in=record_ids).delete()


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
