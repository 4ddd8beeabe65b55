"""A guest's downloads: the list of records, and what the records hold."""

import json

from guestgraph_apaleo.admin.guest.listing import Listing
from sync.erasure import list_file
from sync.erasure.find import GuestRecords
from sync.erasure.list_file import Row, Whose


def as_list(listing: Listing) -> str:
    rows = []
    for line in listing.own + listing.unsent:
        rows.append(Row(Whose.OWN, line.record, line.connection_name))
    for line in listing.others:
        rows.append(Row(Whose.ANOTHER_PERSON, line.record, line.connection_name))
    return list_file.as_text(rows)


def as_content(listing: Listing, guest: GuestRecords, with_other_sources: bool) -> str:
    """Each record as the engine holds it."""
    engine = guest.search.clients.engine
    listed_ids = {line.record.source_record_id for line in listing.own}
    guest_ids = guest.search.guest_ids | {line.record.guest_id for line in listing.own}

    records = []
    for guest_id, stored in engine.each(engine.records, sorted(guest_ids - {""})).items():
        for record in stored.values():
            is_of_person = record.id in guest.search.person.record_ids
            is_from_other_source = is_of_person and record.id not in guest.search.records
            if record.id in listed_ids or (with_other_sources and is_from_other_source):
                records.append({"guestId": guest_id, **record.model_dump(by_alias=True)})
    return json.dumps({"records": records}, ensure_ascii=False, indent=2)
