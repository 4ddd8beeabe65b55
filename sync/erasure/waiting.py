"""Finds a person on what Apaleo has and the engine has not, such as a stay that was refused."""

from collections import defaultdict

from connections.access import Clients
from connections.clients.errors import Stopped
from connections.models import Connection
from sync import fetch
from sync.erasure.find import GuestRecords
from sync.erasure.leave_out import without_erased
from sync.fetch import Fetched
from sync.mapping.versions import BOOKING, Key, Person, Version
from sync.models import ApaleoObject
from sync.people.details import Details
from sync.people.directory import Directory
from sync.people.guests import Guest
from sync.runs import listing, points
from sync.signals import deliveries_wanted
from sync.submit.prepare import plan_in_time

# Each of these takes a request of its own to Apaleo.
MOST_READ_SINGLY = 1000


class StayWaits(Stopped):
    """What waits to be sent cannot be checked for the person."""


def waiting_entries(clients: Clients, guest: GuestRecords) -> dict[Key, list[Person]]:
    """The entries that would join the person's guest, if they were sent now."""
    connection = clients.connection
    person = guest.search.person
    reads = read_unsent(clients)
    reads = [one for one in reads if one.failure or (one.version and may_have(one.version, person))]

    # A booking is read only when one of its reservations is sent, so it has no row yet.
    bookings = {Key(BOOKING, one.version.booking_group) for one in reads if one.version}
    reads += fetch.fetch(clients.apaleo, sorted(bookings - {one.key for one in reads}))
    reads = without_erased(clients, reads)

    versions = [one.version for one in reads if one.version]
    directory = Directory(clients.engine)
    plans, failures = plan_in_time(clients, directory, versions, {})
    failures |= {one.key: one.failure for one in reads if one.failure}
    dismissed = ApaleoObject.objects.filter(connection=connection).dismissed().as_keys()
    if unchecked := sorted(failures.keys() - dismissed):
        raise StayWaits(
            f"The {unchecked[0]} waits to be sent and may be this person's, so nothing was "
            f"erased. Try again, or dismiss it. {failures[unchecked[0]]}"
        )

    own_guests = {directory.guest_with_id(guest_id) for guest_id in guest.guest_ids}
    entries = defaultdict(list)
    for version in versions:
        for entry in version.people if version.key in plans else ():
            if plans[version.key][entry.slot].guest.current in own_guests:
                entries[version.key].append(entry)
    return dict(entries)


def read_unsent(clients: Clients) -> list[Fetched]:
    """What the next reconciliation would list, and whatever else is due or has failed."""
    connection = clients.connection
    reads = {}
    property_ids = list(connection.sync_points.values_list("property_id", flat=True))
    if since := points.reconcile_since(connection, property_ids):
        for step in listing.steps(clients.apaleo, listing.Cursor(since=since)):
            for fetched in fetch.of_documents(
                step.type, step.documents, step.asked, clients.apaleo
            ):
                reads[fetched.key] = fetched

    deliveries_wanted.send(Connection, connection=connection)
    unsettled = set(ApaleoObject.objects.filter(connection=connection).unsettled().as_keys())
    unread = sorted(unsettled - reads.keys())
    if len(unread) > MOST_READ_SINGLY:
        raise StayWaits(
            f"{len(unsettled):,} reservations and bookings wait to be sent, which is too many to "
            "check for this person, so nothing was erased. Erase once the connection has caught up"
        )

    rows = ApaleoObject.objects.named(connection, reads).by_key()
    unsent = []
    for key, fetched in reads.items():
        is_sent = fetched.version and key in rows and fetched.version.hash == rows[key].hash
        if not is_sent:
            unsent.append(fetched)
    return unsent + fetch.fetch(clients.apaleo, unread)


def may_have(version: Version, person: Guest) -> bool:
    """Spares the lookups for nearly all stays."""
    for entry in filter(None, [version.booker, *version.people]):
        if any(map(Details.of(entry).may_be, person.descriptions)):
            return True
    return False
