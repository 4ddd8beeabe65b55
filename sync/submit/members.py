"""Reads guests' circles from the held guest ids and the withheld contacts, which have only ids.

The tables are joined here and not in SQL. During a first sync PostgreSQL has no statistics for
them yet, and took a second for each page's join.
"""

from collections import defaultdict
from collections.abc import Collection

from connections.models import Connection
from sync.mapping.versions import Key
from sync.models import ApaleoObject, HeldGuestId, WithheldContact
from sync.people.circles import Member
from sync.people.directory import Tie
from sync.people.guests import CROWD

# The desk's email may be on 100,000 stays, and the first few tell that it has a crowd.
FIRST_LIMIT = 1000


def read_members(connection: Connection, guest_ids: Collection[str]) -> dict[str, list[Member]]:
    # Connections with one key fill one tenant, where a guest id means the same to all of them.
    names = [connection.name, *connection.others_with_its_key]
    members: dict[str, list[Member]] = {}
    limit = FIRST_LIMIT
    while guest_ids:
        found, is_complete = members_within(names, guest_ids, limit)
        members.update({guest_id: list(found[guest_id].values()) for guest_id in guest_ids})
        if is_complete:
            break
        guest_ids = [guest_id for guest_id in guest_ids if len(found[guest_id]) <= CROWD]
        limit *= 2
    return members


def members_within(
    names: list[str], owner_ids: Collection[str], limit: int
) -> tuple[dict[str, dict[str, Member]], bool]:
    """Each owner's members by guest id, and whether the limit on rows left nobody out."""
    held = HeldGuestId.objects.filter(connection__in=names)
    leading = held.filter(guest_id__in=owner_ids).exclude(role="ADDITIONAL_GUEST")
    led = list(leading.values_list("guest_id", "role", "object", "object__object_id")[:limit])
    notes = WithheldContact.objects.filter(connection__in=names, guest_id__in=owner_ids)
    lent = list(
        notes.values_list("guest_id", "source_record_id", "object", "object__booking_id")[:limit]
    )

    # The owners of each room, of each booking, and of what each record went without.
    owners: dict[int | str, set[str]] = defaultdict(set)
    lenders = defaultdict(set)
    object_pks = set()
    for owner_id, role, object_pk, object_id in led:
        owners[object_id if role == "BOOKER" else object_pk].add(owner_id)
        if role != "BOOKER":
            object_pks.add(object_pk)
    for owner_id, record_id, object_pk, _ in lent:
        lenders[record_id].add(owner_id)
        object_pks.add(object_pk)

    objects = ApaleoObject.objects.filter(connection__in=names).values_list("pk", flat=True)
    object_pks.update(objects.filter(booking_id__in=[row[3] for row in led if row[1] == "BOOKER"]))
    object_pks.update(objects.filter(object_id__in={row[3] for row in lent if row[3]}))
    columns = ("guest_id", "source_record_id", "role", "object")
    of_object = ("object__object_type", "object__object_id", "object__booking_id")
    named = HeldGuestId.objects.filter(object__in=object_pks, is_placeholder=False)
    slots = list(named.values_list(*columns, *of_object))

    bookers = {row[5]: row[0] for row in slots if row[2] == "BOOKER"}
    members: dict[str, dict[str, Member]] = defaultdict(dict)
    for guest_id, record_id, _, object_pk, object_type, object_id, booking_id in slots:
        key = Key(object_type, object_id)
        for owner_id in (owners[object_pk] | owners[booking_id] | lenders[record_id]) - {guest_id}:
            tie = Tie.COMPANION
            if owner_id in lenders[record_id]:
                is_booker = bookers.get(booking_id) == owner_id
                tie = Tie.BOOKED_WITH_CONTACT if is_booker else Tie.BORROWER
            known = members[owner_id].get(guest_id)
            if known is None or tie > known.tie:
                members[owner_id][guest_id] = Member(guest_id, key, record_id, tie)
    return members, len(led) < limit and len(lent) < limit
