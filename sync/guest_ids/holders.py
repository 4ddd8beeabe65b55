"""Finds the guest who has a withheld contact, where that was not known when it was withheld."""

from collections.abc import Sequence

from connections.access import Clients
from sync.mapping.documents import Document
from sync.models import HeldGuestId, WithheldContact
from sync.people.contacts import contacts_of_payload
from sync.people.details import Details
from sync.people.directory import Directory, Unanswered
from sync.people.plan import Reason
from sync.people.same import Relation, compare_with_all


def fill_in(clients: Clients, guest_ids: Sequence[str]) -> None:
    """For the current records of these guests. What fails is left for the next refresh."""
    connection = clients.connection
    held = HeldGuestId.objects.filter(connection=connection, guest_id__in=guest_ids)
    unknown = WithheldContact.objects.current().filter(
        connection=connection,
        object__in=held.values("object"),
        source_record_id__in=held.values("source_record_id"),
        reason__in=[Reason.SHARED, Reason.PLACEHOLDER],
        guest_id="",
    )
    rows = list(unknown)
    if not rows:
        return

    owners = held.filter(source_record_id__in=[row.source_record_id for row in rows])
    owner_ids = set(owners.values_list("guest_id", flat=True))
    answers, _ = clients.engine.each_apart(clients.engine.records, owner_ids)
    payloads = {}
    for records in answers.values():
        payloads.update({record.id: record.payload for record in records.values()})

    directory = Directory(clients.engine)
    for row in rows:
        if row.source_record_id in payloads:
            try:
                note_holder(row, payloads[row.source_record_id], directory)
            except Unanswered:
                continue


def note_holder(row: WithheldContact, payload: Document, directory: Directory) -> None:
    contact = contacts_of_payload(payload).get(row.kind)
    if contact is None or not contact.identifies:
        return
    holders = directory.holders(contact.identifier)
    if not holders:
        return

    holder = holders[0]
    details = Details.of_payload(payload)
    difference = None
    if details.is_named and holder.descriptions:
        entries = dict.fromkeys(holder.descriptions, Relation.ELSEWHERE)
        difference = compare_with_all(details, entries).difference
    unchanged = WithheldContact.objects.filter(pk=row.pk, guest_id="")
    unchanged.update(guest_id=holder.id, difference=difference or "")
