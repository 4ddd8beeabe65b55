"""Notes the guests that Apaleo has dropped from an object, so that they can still be erased."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence

from connections.models import Connection
from sync.mapping.versions import Slot, Version
from sync.models import ApaleoObject, HeldGuestId, LeftGuestId
from sync.people.placeholders import placeholder_slots

Cause, State = LeftGuestId.Cause, ApaleoObject.State
DROPPED = {State.GONE.value: Cause.DELETED, State.NOBODY.value: Cause.EMPTIED}


def note_states(
    connection: Connection, moved: Sequence[tuple[ApaleoObject, str, Version | None]]
) -> None:
    """Takes objects whose state has changed, each with the state that it had."""
    returned = []
    for row, was, version in moved:
        slots = HeldGuestId.objects.filter(connection=connection, object=row)
        if row.state in DROPPED:
            note(connection, slots, DROPPED[row.state])
        elif version and row.state == State.CLASHED:
            note_replaced(connection, [(version, {one.slot: one for one in slots})])
        elif was in DROPPED and version and len(placeholder_slots(version)) < len(version.people):
            returned.append(row)
    dropped = LeftGuestId.objects.filter(connection=connection, cause__in=DROPPED.values())
    dropped.filter(object__in=returned).delete()


def note_replaced(
    connection: Connection,
    objects: Sequence[tuple[Version, Mapping[Slot, HeldGuestId]]],
    still_held: Container[tuple[int, str]] = (),
) -> None:
    """Takes new versions with what was held before. A new placeholder name means anonymised."""
    anonymised = []
    for version, before in objects:
        placeholders = placeholder_slots(version)
        # Slots shift, so a placeholder that was there already may only have moved.
        if len(placeholders) > sum(one.is_placeholder for one in before.values()):
            nobody_is_named = len(placeholders) == len(version.people)
            anonymised += [
                one
                for slot, one in before.items()
                if (nobody_is_named or slot in placeholders)
                and (one.object_id, one.guest_id) not in still_held
            ]
    note(connection, anonymised, Cause.ANONYMISED)


def note_returned(connection: Connection, record_ids: Collection[str]) -> None:
    """These are earlier records of people who are on their object again under their own name."""
    LeftGuestId.objects.filter(connection=connection, source_record_id__in=record_ids).delete()


def note(connection: Connection, slots: Iterable[HeldGuestId], cause: str) -> None:
    copied = ("object_id", "role", "position", "guest_id", "source_record_id")
    LeftGuestId.objects.bulk_create(
        [
            LeftGuestId(connection=connection, cause=cause, **{f: getattr(one, f) for f in copied})
            for one in slots
            if not one.is_placeholder
        ],
        ignore_conflicts=True,
    )
