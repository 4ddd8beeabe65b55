"""Finds the bookers of whom the engine has nothing but the record that a first sync just sent.

A full sync sends all bookings before their reservations. Asking the engine for each booker again
would be a sixth of all its reads.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from connections.models import Connection
from sync.mapping.versions import BOOKING, Key, Version
from sync.models import ApaleoObject, HeldGuestId, WithheldContact
from sync.people.plan import Reason


def new_bookers(connection: Connection, versions: Sequence[Version]) -> dict[str, str]:
    """Their guest ids by booking id. Each was sent with all the contacts that the copy has."""
    # Later on, a guest may have records that no held slot shows.
    if (
        not versions
        or connection.sync_state.last_full_sync_at
        or connection.tenant.has_other_source
    ):
        return {}

    copy_hashes = {}
    for version in versions:
        if version.booker:
            as_booking = replace(version, people=(version.booker,), everyone=())
            copy_hashes[Key(BOOKING, version.booking_group)] = as_booking.people_hash

    booking_ids = {}
    rows = ApaleoObject.objects.named(connection, copy_hashes).exclude(hash="")
    for pk, booking_id, people_hash in rows.values_list("pk", "object_id", "claimed_people"):
        if people_hash == copy_hashes[Key(BOOKING, booking_id)]:
            booking_ids[pk] = booking_id

    notes = WithheldContact.objects.filter(object__in=booking_ids).exclude(reason=Reason.RELAY)
    with_all_contacts = booking_ids.keys() - set(notes.values_list("object", flat=True))
    slots = HeldGuestId.objects.filter(object__in=with_all_contacts)
    guest_ids = dict(slots.values_list("object", "guest_id"))

    held = HeldGuestId.objects.filter(connection=connection, guest_id__in=guest_ids.values())
    slot_counts = Counter(held.values_list("guest_id", flat=True))
    return {booking_ids[pk]: one for pk, one in guest_ids.items() if slot_counts[one] == 1}
