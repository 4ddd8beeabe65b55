"""What the console shows of each guest that a split slot could hold."""

from dataclasses import dataclass, field

from connections.clients.engine import Engine
from sync.models import ApaleoObject, HeldGuestId
from sync.people.entries import entry_of_record

STAYS_SHOWN = 10


@dataclass(frozen=True)
class Candidate:
    guest_id: str
    stays: list[ApaleoObject] = field(default_factory=list)
    """The newest of the guest's other objects."""
    more: int = 0


def with_stays(engine: Engine, held: HeldGuestId, guest_ids: list[str]) -> list[Candidate]:
    candidates = []
    for guest_id, records in engine.each(engine.records, guest_ids).items():
        keys = set()
        for record in records.values():
            entry = entry_of_record(record)
            if entry and entry.key != held.object.key:
                keys.add(entry.key)

        stays = list(ApaleoObject.objects.named(held.connection, keys).order_by("-pk"))
        shown = stays[:STAYS_SHOWN]
        candidates.append(Candidate(guest_id, shown, more=len(stays) - len(shown)))
    return candidates
