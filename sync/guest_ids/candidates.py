"""The guests that a split slot could hold."""

from typing import NamedTuple

from connections.clients.engine import Engine
from sync.models import Change, HeldGuestId, Merge


class Offer(NamedTuple):
    owner: str | None
    """The guest who has the slot's record in the engine."""
    guest_ids: list[str]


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


def offered(engine: Engine, held: HeldGuestId) -> Offer:
    """The candidates as the engine has them now. Successors replace a guest that is gone."""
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
    return Offer(owner, list(dict.fromkeys(ids)))
