import re

import pytest
from django.utils.html import strip_tags

from connections.models import Connection
from sync.models import Run, WithheldContact
from tests.console.conftest import LAKEVIEW, RUNS, SHARED, object_page
from tests.harness import leaks

NAMES = ["Anna Keller", "Bruno Rossi", "Chloe Martin", "Dario Frei", "Elif Demir", "Farid Haddad"]


def stays_with(account, names, **contact):
    guests = [dict(zip(["firstName", "lastName"], name.split(), strict=True)) for name in names]
    return [
        account.add_reservation(primaryGuest=guest | contact, booker=guest | contact)
        for guest in guests
    ]


def rows(page):
    body = page.partition("<tbody>")[2].partition("</tbody>")[0]
    cells = (re.findall(r"<td.*?</td>", row, re.S) for row in body.split("</tr>")[:-1])
    return [[strip_tags(cell) for cell in row] for row in cells]


@pytest.fixture
def desk(world):
    """Six guests give the desk's email, and two a company's phone."""
    stays = stays_with(world.account, NAMES, email="desk@lakeview-hotel.ch")
    stays_with(world.account, ["Gita Rao", "Hugo Lenz"], phone="+41446681800")
    world.later()
    world.full_sync()
    return stays


def test_an_objects_page_says_which_slot_had_what_withheld_and_why(viewer, desk):
    pages = [viewer.get(object_page(stay)).text.partition("Withheld contacts")[2] for stay in desk]
    why = WithheldContact.REASONS["SHARED"]
    assert sorted(map(rows, pages)) == [[], *[[["PRIMARY_GUEST", "Email", why]]] * 5]


def test_the_most_shared_value_comes_first_with_examples_and_is_not_shown(world, viewer, desk):
    page = viewer.get(SHARED).text
    email, phone = rows(page)
    assert (email[:2], phone[:2]) == (["Email", "10 slots"], ["Phone", "2 slots"])
    assert (len(email[-1].split(", ")), len(phone[-1].split(", "))) == (3, 2)
    digests = set(WithheldContact.objects.values_list("digest", flat=True))
    private = {*digests, "desk@lakeview", "446681800", *leaks.private_values(world)}
    assert leaks.found_in(page, private) == []
    assert rows(viewer.get(f"{SHARED}?kind=phone").text) == [phone]


def test_each_connection_has_its_own_shared_values(world, viewer, desk):
    stays_with(world.connect("alpine").account, NAMES[:3], email="desk@lakeview-hotel.ch")
    world.later()
    world.full_sync("alpine")
    assert [row[3] for row in rows(viewer.get(SHARED).text)] == ["lakeview", "alpine", "lakeview"]
    [only] = rows(viewer.get(f"{SHARED}?connection=alpine").text)
    assert only[:2] == ["Email", "4 slots"]


def test_a_connection_and_a_run_show_what_became_of_the_records(world, viewer):
    labels = {
        "guests_created": "Guests created",
        "guests_attached": "Attached to a known guest",
        "guests_merged": "Records that merged guests",
        "flagged_for_review": "Flawed or without an identifier",
        "contacts_withheld": "Contacts withheld",
        "reviews_queued": "Reviews queued",
    }
    counts = {field: count for count, field in enumerate(labels, 1)}
    run = Run.objects.create(connection=world.connection(), kind="FULL", **counts)
    Connection.objects.update(**counts)
    for url in (LAKEVIEW, f"{RUNS}{run.pk}/change/"):
        shown = dict(re.findall(r"<dt>([^<]*)</dt><dd>(\d+)</dd>", viewer.get(url).text))
        assert {field: int(shown[label]) for field, label in labels.items()} == counts
