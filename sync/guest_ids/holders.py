"""Completes the notes of withheld contacts from what the engine has."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from connections.access import Clients
from connections.clients.engine_answers import Roster
from connections.models import Connection
from sync.mapping.documents import Document
from sync.mapping.versions import Key
from sync.models import HeldGuestId, TenantState, WithheldContact
from sync.people.contacts import contacts_of_payload
from sync.people.details import Details
from sync.people.directory import Directory, Unanswered
from sync.people.evidence import Relation
from sync.people.plan import Reason, withheld_from_payload
from sync.people.same import compare


def note_missing(
    connection: Connection, slots: Sequence[HeldGuestId], rosters: Mapping[Key, Roster | None]
) -> None:
    """Adds the emails and phones that a roster shows as withheld, for records that have no note."""
    withheld_by_slot = {}
    for slot in slots:
        roster = rosters.get(slot.object.key)
        entry = roster.entry(slot.source_record_id) if roster else None
        if entry and (withheld := withheld_from_payload(entry.extracted)):
            withheld_by_slot[slot.pk] = withheld
    if not withheld_by_slot:
        return

    with transaction.atomic():
        TenantState.lock(connection)
        still_held = HeldGuestId.objects.filter(connection=connection, pk__in=withheld_by_slot)
        notes = WithheldContact.objects.filter(
            connection=connection, object__in=still_held.values("object")
        )
        for slot in still_held.exclude(source_record_id__in=notes.values("source_record_id")):
            for withholding in withheld_by_slot[slot.pk]:
                WithheldContact.objects.create(
                    connection=connection,
                    object_id=slot.object_id,
                    role=slot.role,
                    position=slot.position,
                    source_record_id=slot.source_record_id,
                    kind=withholding.kind,
                    reason=withholding.reason,
                )


def fill_in(clients: Clients, guest_ids: Sequence[str]) -> None:
    """Finds who has each contact that the current records of these guests went without.

    What fails is left for the next refresh.
    """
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
        entries = dict.fromkeys(holder.descriptions, Relation.CONTACT)
        difference = compare(details, entries).difference
    unchanged = WithheldContact.objects.filter(pk=row.pk, guest_id="")
    unchanged.update(guest_id=holder.id, difference=difference or "")
