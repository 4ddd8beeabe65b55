"""A guest's whole list as a download."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from guestgraph_apaleo.admin.guest.listing import Listing
from sync.erasure.list_file import Row, Whose, as_text
from sync.guest_ids.export import FORMATS


def as_response(listing: Listing, file_name: str) -> HttpResponse:
    rows = []
    for line in listing.own:
        rows.append(Row(Whose.OWN, line.record, line.connection_name))
    for line in listing.others:
        rows.append(Row(Whose.ANOTHER_PERSON, line.record, line.connection_name))

    headers = {"Content-Disposition": content_disposition_header(True, file_name) or ""}
    return HttpResponse(as_text(rows), content_type=FORMATS["csv"], headers=headers)
