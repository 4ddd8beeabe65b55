"""A guest's downloads: the list of records, the engine's SQL script, and what the records hold."""

import json

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from guestgraph_apaleo.admin.guest.listing import Listing
from sync.erasure import list_file, script
from sync.erasure.find import GuestRecords
from sync.erasure.list_file import Row, Whose
from sync.guest_ids.export import FORMATS


def as_list(listing: Listing) -> str:
    rows = []
    for line in listing.own + listing.unsent:
        rows.append(Row(Whose.OWN, line.record, line.connection_name))
    for line in listing.others:
        rows.append(Row(Whose.ANOTHER_PERSON, line.record, line.connection_name))
    return list_file.as_text(rows)


def as_script(listing: Listing) -> str:
    own = [line.record for line in listing.own]
    return script.as_text(own, [line.record for line in listing.others])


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


def as_response(text: str, file_name: str) -> HttpResponse:
    content_types = FORMATS | {"json": "application/json", "sql": "application/sql"}
    headers = {"Content-Disposition": content_disposition_header(True, file_name) or ""}
    return HttpResponse(text, content_types[file_name.rpartition(".")[2]], headers=headers)
