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
    """From the connector's own rows, with the merges that it knows of followed."""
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
        ids += [held.guest_id, *choices.values_list("previous_guest_id", flat=True)]
    merges = Merge.objects.filter(connection=held.connection)
    return list(dict.fromkeys(map(merges.survivor_of, dict.fromkeys(ids))))


def current(engine: Engine, held: HeldGuestId) -> tuple[str | None, list[Candidate]]:
    """Who owns the record, and the candidates. One that is gone gives way to its successors."""
    roster = engine.roster(*held.object.key)
    owner = roster.owner(held.source_record_id) if roster else None
    ids = [owner] if owner else []
    for guest_id, guest in engine.each(engine.guest, remembered(held)).items():
        if guest:
            ids += [guest_id] if guest.status == "ACTIVE" else guest.current_guest_ids
    candidates = []
    for guest_id, records in engine.each(engine.records, dict.fromkeys(ids)).items():
        keys = {found.key for one in records.values() if (found := entry_of_record(one))}
        rows = ApaleoObject.objects.named(held.connection, keys - {held.object.key})
        stays = list(rows.order_by("-pk"))
        candidates.append(Candidate(guest_id, stays[:STAYS_SHOWN], len(stays[STAYS_SHOWN:])))
    return owner, candidates
