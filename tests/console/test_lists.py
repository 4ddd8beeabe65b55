from urllib.parse import unquote

import pytest
from django import db
from django.test.utils import CaptureQueriesContext

from guestgraph_apaleo.models import Action
from sync.models import ApaleoObject, HeldGuestId, LeftGuestId, Run, WithheldContact
from tests.console.conftest import (
    DELIVERIES,
    LAKEVIEW,
    LISTS,
    RUNS,
    SPLITS,
    add_deliveries,
    add_failing,
    guest_page,
    object_page,
)
from tests.console.conftest import account as add_account

pytestmark = pytest.mark.both_databases

MARKUP = "<script>alert('x')</script>"


def fill(connection, count, text="plain"):
    """Rows of every kind, with `text` wherever something comes from outside."""
    user = add_account(f"of-{connection}", "Viewer")
    for n in range(count):
        ours = {"connection_id": connection}
        row = ApaleoObject.objects.create(
            **ours,
            object_type="reservation",
            object_id=text + "-" * n,
            reason=text,
            attempts=1,
            read_after="2026-01-01T00:00Z",
        )
        add_deliveries(1, connection, target=row, object_id=text, property_id=text)
        LeftGuestId.objects.create(**ours, object=row, guest_id=text, source_record_id=n)
        HeldGuestId.objects.create(
            **ours,
            object=row,
            role="BOOKER",
            guest_id=text,
            status="SPLIT",
            current_guest_ids=[text],
        )
        WithheldContact.objects.create(
            **ours, object=row, kind="EMAIL", reason="SHARED", guest_id=f"{text}-{n}"
        )
        Run.objects.create(**ours, kind="FULL", why=text, finished_at="2026-01-01T00:00Z")
        Action.objects.create(user=user, action_flag=2, change_message=text)


def shown(client, query):
    return list(client.get(DELIVERIES + query).context["cl"].result_list)


@pytest.mark.slow
def test_queries_do_not_grow_with_rows_or_connections(world, operator):
    urls = ["/admin/", LAKEVIEW, *LISTS, f"{DELIVERIES}?state=PENDING&reason=plain&q=plain"]

    def queries(url):
        with CaptureQueriesContext(db.connection) as made:
            assert operator.get(url).status_code == 200
        return len(made)

    fill("lakeview", 1)
    # The first request of a process also fills Django's cache of content types.
    queries(LAKEVIEW)
    few = {url: queries(url) for url in urls}
    for name in ("alpine", "seaside"):
        world.connect(name)
        fill(name, 30)
    assert {url: queries(url) for url in urls} == few


def test_what_came_from_outside_is_escaped(world, operator):
    fill("lakeview", 2, MARKUP)
    world.connection().note_error("ENGINE", MARKUP)
    world.connection().store(tenant_label=MARKUP)
    [delivery] = add_failing(1, MARKUP, dismissed_by=MARKUP, dismissal_reason=MARKUP)
    urls = ["/admin/", LAKEVIEW, *LISTS, object_page(MARKUP), f"{DELIVERIES}{delivery.pk}/change/"]
    urls += [
        f"{RUNS}{Run.objects.first().pk}/change/",
        f"{SPLITS}{HeldGuestId.objects.first().pk}/change/",
    ]
    for url in [*urls, f"/admin/search/?q={MARKUP}x", f"{DELIVERIES}?reason={MARKUP}&q={MARKUP}"]:
        page = operator.get(url).text
        assert "&lt;script&gt;" in page, url
        assert "<script>" not in page, url


@pytest.mark.slow
@pytest.mark.parametrize("odd", ["%00", "%FF%ED%A0%80", "'%22%25_%5C", "-1", "9" * 5000, "9" * 30])
def test_odd_text_is_never_a_server_error(operator, odd):
    fill("lakeview", 1)
    names = ["q", "state", "reason", "connection", "p", "o", "id__in", "_to_field"]
    urls = [f"{url}?{name}={odd}" for url in LISTS for name in names]
    urls += [f"{url}{odd}/change/" for url in [*LISTS, "/admin/connections/connection/"]]
    urls += [
        f"/admin/search/?q=X-1&from={odd}",
        f"/admin/confirm/{odd}/",
        f"/admin/?p={odd}&name={odd}&state={odd}",
        guest_page(odd),
        f"{guest_page(odd)}records.csv",
        f"/admin/search/{odd}/",
        f"{LAKEVIEW}?_to_field={odd}",
    ]
    for url in [*urls, f"/admin/search/?q={odd}", object_page(odd)]:
        answer = operator.get(url)
        assert answer.status_code < 500, url
        assert answer["Content-Type"].startswith("text/html")
    text = unquote(odd)
    for form in [
        {"q": text},
        {"q": f"{text}@example.org", "from": text},
        {"q": f"+41{text}"},
        {"q": "X-1", "list": f"{DELIVERIES}?{text}"},
    ]:
        assert operator.post("/admin/search/", form, follow=True).status_code < 500, form
    assert (
        operator.post(DELIVERIES, {"action": "retry", "_selected_action": odd}).status_code == 400
    )


def test_deliveries_are_filtered_by_connection_state_and_reason(world, viewer):
    world.connect("alpine")
    down = add_failing(3, "Apaleo is down")[::-1]
    elsewhere = add_deliveries(3, "alpine", state="IGNORED", ignored_because="Another property")[
        ::-1
    ]
    done = add_deliveries(3, state="PROCESSED")[::-1]
    assert shown(viewer, "") == done + elsewhere + down
    assert shown(viewer, "?connection=lakeview") == done + down
    assert shown(viewer, "?state=PROCESSED") == done
    assert shown(viewer, "?reason=Apaleo+is+down") == down
    assert shown(viewer, "?reason=Another+property") == elsewhere
    assert shown(viewer, "?connection=alpine&state=PENDING") == []
    assert shown(viewer, "?q=+r-2+&connection=+LakeView") == [done[0]]
    assert shown(viewer, f"?q={down[1].event_id}") == [down[1]]


@pytest.mark.slow
def test_among_thousands_of_deliveries_the_filters_hold_and_the_newest_come_first(world, viewer):
    world.connect("alpine")
    down = add_failing(3, "Apaleo is down")[::-1]
    done = add_deliveries(5100, state="PROCESSED")[::-1]
    elsewhere = add_deliveries(3, "alpine", state="IGNORED")[::-1]

    assert shown(viewer, "") == elsewhere + done[:47]
    assert shown(viewer, "?connection=lakeview") == done[:50]
    assert shown(viewer, "?state=PROCESSED") == done[:50]
    assert shown(viewer, "?state=PROCESSED&p=2") == done[50:100]
    assert shown(viewer, "?reason=Apaleo+is+down") == down


def test_pages_hold_each_delivery_once(viewer):
    added = add_deliveries(70)[::-1]
    assert shown(viewer, "") + shown(viewer, "?p=2") == added
    assert "Older" in viewer.get(DELIVERIES).text
    assert "Older" not in viewer.get(f"{DELIVERIES}?p=2").text


def test_the_overview_puts_the_worst_connection_first(world, viewer):
    world.connect("alpine")
    world.connection().store(account_check="MISMATCH")
    page = viewer.get("/admin/").text
    assert (
        page.index(">lakeview<") < page.index("credentials do not belong") < page.index(">alpine<")
    )
    assert "Silent" in page
