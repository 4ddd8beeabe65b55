"""What must hold, judged by Apaleo's documents and the engine's records."""

from collections import defaultdict

from deliveries.models import Delivery
from sync.mapping.versions import Key, instant
from sync.models import ApaleoObject, HeldGuestId


def due():
    """The objects that some row says are still to be read."""
    rows = ApaleoObject.objects.exclude(due_at=None), Delivery.objects.pending()
    return {Key(*key) for some in rows for key in some.values_list("object_type", "object_id")}


def held_slots():
    held = defaultdict(dict)
    for slot in HeldGuestId.objects.select_related("object"):
        held[slot.object.key][slot.slot] = slot
    return held


def bookings_brought_along(desk, tenant, edited_after):
    """The revisions of bookings that were there before a reservation's submitted version."""
    found = {}
    for stay in desk.stays:
        booking = desk.booking_of(stay)
        revision, modified = desk.revisions[booking], desk.modified(booking)
        for record in tenant.roster(*stay).values():
            version = instant(record.body["sourceObject"]["version"])
            if revision == 1 or edited_after < modified < version:
                found[booking] = revision
    return found


def assert_in_step(hotel, exempt):
    held = held_slots()
    for key in [Key(*key) for key in hotel.objects() if key not in exempt]:
        assert hotel.tenant.people(*key) == hotel.account.people(*key), f"The roster of {key}"
        ours = {slot: row.source_record_id for slot, row in held[key].items()}
        theirs = {slot: record.id for slot, record in hotel.tenant.roster(*key).items()}
        assert ours == theirs, f"The held records of {key}"


def assert_owners_held(hotel, unmerged):
    """A slot may await a person in place of holding its owner, but only after an unmerge."""
    held = held_slots()
    for key in hotel.objects():
        for slot, record in hotel.tenant.roster(*key).items():
            row = held[key][slot]
            if row.status == HeldGuestId.Status.ACTIVE:
                assert row.guest_id == record.guest_id, f"The held guest id of {key}"
            else:
                assert unmerged, f"{key} awaits a person for no reason"


def name_on(record):
    """The sandbox gives each person a name of their own."""
    payload = record.body["payload"]
    return payload["firstName"], payload["lastName"].strip()


class Steward:
    """Merges guests in the engine. The connector goes by that, so they are one from then on."""

    def __init__(self):
        self.merged_into = {}

    def person_on(self, record):
        name = name_on(record)
        while name in self.merged_into:
            name = self.merged_into[name]
        return name

    def takes_for_one(self, record, other):
        if self.person_on(record) != self.person_on(other):
            self.merged_into[self.person_on(record)] = self.person_on(other)


def assert_nobody_is_mixed(tenant, steward):
    """Over every record ever stored, of any source system.

    Identifiers are checked too, since past its review threshold the engine joins nobody.
    """
    people = defaultdict(set)
    with tenant.lock:
        for record in tenant.records.values():
            for link in (record.guest_id, *record.found.identifiers):
                people[link].add(steward.person_on(record))
    mixed = {link: names for link, names in people.items() if len(names) > 1}
    assert mixed == {}, "Two people share a guest or an identifier"


def sources_of_withheld_contacts(tenant):
    """For each email or phone that was kept from one person, who sent it for another."""
    with tenant.lock:
        records = list(tenant.records.values())
    carriers = {}
    for record in records:
        for kind in ("email", "phone"):
            carriers[record.body["payload"].get(kind)] = record

    sources = []
    for record in records:
        withheld = record.body["payload"].get("person", {}).get("withheld", {})
        for value in withheld.values():
            if value in carriers and name_on(carriers[value]) != name_on(record):
                sources.append(carriers[value].body["sourceSystem"])
    return sources
