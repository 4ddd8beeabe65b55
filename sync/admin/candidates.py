"""The guests that a split slot could hold, as the engine has them now."""

from dataclasses import dataclass, field

from connections.clients.engine import Engine
from sync.models import ApaleoObject, Change, HeldGuestId, Merge
from sync.people.directory import entry_of_record

STAYS_SHOWN = 10


@dataclass(frozen=True)
class Candidate:
    guest_id: str
    stays: list[ApaleoObject] = field(default_factory=list)
    """The newest of the guest's other objects."""
    more: int = 0


def remembered(held: HeldGuestId) -> list[str]:
    """The candidates in the connector's own rows, each followed through the known merges."""
    ids = list(held.candidates)
    if held.decided_at:
        # A refresh clears the candidates of a decided slot, and the feed still has them.
        choices = Change.objects.filter(
            connection=held.connection,
            cause=Change.Cause.DECIDED,
            object_type=held.object.object_type,
            object_id=held.object.object_id,
            role=held.role,
            position=held.position,
        )
        ids.append(held.guest_id)
        ids.extend(choices.values_list("previous_guest_id", flat=True))

    merges = Merge.objects.filter(connection=held.connection)
    survivors = [merges.survivor_of(guest_id) for guest_id in dict.fromkeys(ids)]
    return list(dict.fromkeys(survivors))


def current(engine: Engine, held: HeldGuestId) -> tuple[str | None, list[Candidate]]:
    """The record's owner, and the candidates. Successors replace a guest that is gone."""
    roster = engine.roster(*held.object.key)
    owner = roster.owner(held.source_record_id) if roster else None

    ids = []
    if owner:
        ids.append(owner)
    for guest_id, guest in engine.each(engine.guest, remembered(held)).items():
        if not guest:
            continue
        if guest.status == "ACTIVE":
            ids.append(guest_id)
        else:
            ids.extend(guest.current_guest_ids)

    candidates = []
    for guest_id, records in engine.each(engine.records, dict.fromkeys(ids)).items():
        keys = set()
        for record in records.values():
            entry = entry_of_record(record)
            if entry and entry.key != held.object.key:
                keys.add(entry.key)

        stays = list(ApaleoObject.objects.named(held.connection, keys).order_by("-pk"))
        shown = stays[:STAYS_SHOWN]
        candidates.append(Candidate(guest_id, shown, more=len(stays) - len(shown)))
    return owner, candidates
