"""The list of a guest's records as one user may see it. The page and the download share it."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from django.http import HttpRequest

from connections.admin.scope import connection_names, limit_of
from connections.models import Connection
from guestgraph_apaleo.admin.guest.status import GuestStatus
from guestgraph_apaleo.admin.guest.visible import sent_by
from sync.admin.advice import explain
from sync.admin.objects import stored_or_unread
from sync.erasure.find import Found, erased_record_ids
from sync.mapping.versions import Key, instant
from sync.models import ApaleoObject, Erasure, LeftGuestId, WithheldContact


@dataclass(frozen=True)
class Line:
    record: Found
    stay: ApaleoObject | None
    """None if no connection that the user can see has sent it."""
    withheld: list[WithheldContact]
    """The guest's contacts that this record was sent without."""

    @property
    def connection_name(self) -> str:
        return self.stay.connection_id if self.stay else ""

    @property
    def reasons(self) -> dict[str, str]:
        """Why each kind of contact was withheld."""
        return {row.get_kind_display(): explain(row) for row in self.withheld}


@dataclass(frozen=True)
class Listing:
    own: list[Line]
    others: list[Line]
    """Other people's records that hold one of the guest's contacts."""
    has_hidden: bool
    """Whether the user's limit hides some of the guest's own records."""
    unsent: list[Line] = field(default_factory=list)
    """Stays that were waiting when the guest was erased."""


def listing_for(request: HttpRequest, connection: Connection, guest_status: GuestStatus) -> Listing:
    # What other people went without, by record. Superseded ones count: the engine keeps them.
    own_ids = {record.source_record_id for record in guest_status.records}
    notes = WithheldContact.objects.filter(connection=connection).order_by("-object_id", "kind")
    withheld = defaultdict(list)
    for note in notes.filter(guest_id__in=guest_status.guest_ids).select_related("object"):
        if note.source_record_id not in own_ids:
            withheld[note.source_record_id].append(note)

    others = guest_status.others
    keys = {record.key for record in [*guest_status.records, *others]}
    stays = sent_by([connection.name], keys)
    stays |= sent_by(connection_names(request), keys - stays.keys())

    def as_lines(records: list[Found]) -> list[Line]:
        lines = []
        for record in sorted(records, key=lambda record: record.version, reverse=True):
            if record.key in stays or limit_of(request) is None:
                contacts = withheld.get(record.source_record_id, [])
                lines.append(Line(record, stays.get(record.key), contacts))
        return lines

    unsent = []
    for record in guest_status.guest.unsent if guest_status.guest else []:
        unsent.append(Line(record, stored_or_unread(connection, record.key), []))

    own = as_lines(guest_status.records)
    return Listing(own, as_lines(others), len(own) < len(guest_status.records), unsent)


def stays_of(
    connection: Connection, listing: Listing, guest_status: GuestStatus
) -> tuple[list[Line], list[Line]]:
    """The objects that the person is on, and those that have gone on without them.

    Each has the line of the person's newest record there. The latest arrival comes first.
    """
    last_sent: dict[Key, datetime] = {}
    for entries in guest_status.guest.search.on_bookings.values() if guest_status.guest else ():
        for entry, _ in entries:
            if entry.version:
                last_sent[entry.key] = max(entry.version, last_sent.get(entry.key, entry.version))

    left = LeftGuestId.objects.filter(connection=connection, guest_id__in=guest_status.guest_ids)
    dropped = left.exclude(cause=LeftGuestId.Cause.DELETED).select_related("object")
    dropped_from = {row.object.key for row in dropped}

    lines = listing.own + listing.unsent
    newest: dict[Key, Line] = {}
    named_ids = guest_status.guest.search.records if guest_status.guest else {}
    # A placeholder that has replaced the person is on their list, but is not them.
    for line in sorted(lines, key=lambda line: line.record.source_record_id not in named_ids):
        newest.setdefault(line.record.key, line)

    stays: list[Line] = []
    former_stays: list[Line] = []
    for line in sorted(
        newest.values(), key=lambda line: line.stay.arrival if line.stay else "", reverse=True
    ):
        version = instant(line.record.version)
        has_gone_on = version and version < last_sent.get(line.record.key, version)
        is_former = has_gone_on or line.record.key in dropped_from
        (former_stays if is_former else stays).append(line)
    return stays, former_stays


def count_erased(connection: Connection, listing: Listing) -> int:
    """Of this connection's records."""
    ours = [line.record for line in listing.own if line.connection_name == connection.name]
    erased_ids = erased_record_ids(connection, {record.key.id for record in ours})
    return sum(record.source_record_id in erased_ids for record in ours)


def may_be_deleted(connection: Connection, listing: Listing, guest_status: GuestStatus) -> bool:
    """Whoever is deleted in the engine before they are erased here would be sent again."""
    ours = sum(line.connection_name == connection.name for line in listing.own)
    if ours:
        return count_erased(connection, listing) == ours
    return Erasure.objects.filter(
        connection=connection, guest_id__in=guest_status.guest_ids
    ).exists()
