"""What only a browser shows: live updates, clicks, history and a phone's width."""

import pytest
from django.conf import settings
from django.utils import timezone
from playwright.sync_api import expect

from connections.models import Subscription
from deliveries.models import Delivery
from guestgraph_apaleo.models import Action, Heartbeat
from sync.models import HeldGuestId, Run
from sync.runs import lifecycle
from tests.console.browser import Operator
from tests.console.conftest import (
    DELIVERIES,
    LAKEVIEW,
    LISTS,
    add_deliveries,
    add_failing,
    add_stay,
    guest_page,
    named,
    object_page,
    primary,
)

pytestmark = pytest.mark.real_time

PHONE = {"width": 390, "height": 800}


@pytest.fixture
def user(page, world, operator):
    """Logged in to a web server with no workers, so that rows change only when the test says."""
    served = world.serve("--only", "web")
    session = operator.cookies[settings.SESSION_COOKIE_NAME].value
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": served.url}
    page.context.add_cookies([cookie])
    return Operator(page, world, served.url)


@pytest.mark.slow
def test_a_page_updates_beside_a_selection_and_a_focused_link(world, user):
    add_stay(world)
    Subscription.objects.update(state="ACTIVE", due_at=None)
    for cluster in ("deliveries", "retry", "sync"):
        Heartbeat.objects.create(queue=cluster, cluster=cluster, beat_at=timezone.now())
    user.go("/admin/")
    link = user.page.get_by_role("link", name="lakeview", exact=True)
    user.page.keyboard.press("Tab")
    link.focus()
    user.page.locator("dt", has_text="Splits").evaluate("n => getSelection().selectAllChildren(n)")

    world.connection().store(account_check="MISMATCH")
    user.sees("credentials do not belong")
    expect(user.page.locator("main")).not_to_contain_text("Everything is fine")
    expect(link).to_be_focused()
    assert user.page.evaluate("String(getSelection())") == "Splits"

    user.go(LAKEVIEW)
    user.press("Full sync")
    user.press("Start the full sync")
    Run.objects.open().update(**lifecycle.values_at_end("The account has no property ZZZ"))
    user.sees("Failed", "h1")
    expect(user.page.locator("main")).not_to_contain_text("under way")


def test_all_that_match_a_double_click_and_back(user):
    add_failing(2, "Apaleo is down")
    add_deliveries(50, state="PROCESSED")
    user.go(DELIVERIES)
    user.page.get_by_label("All that match").check()
    user.press("Dismiss")
    user.sees("Dismiss 2 reservations of lakeview?")
    user.page.get_by_label("Reason").fill("known")
    posts = []
    user.page.on("request", lambda request: request.method == "POST" and posts.append(request))
    user.page.get_by_role("button", name="Dismiss").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 10) }"
    )
    user.sees("You dismissed 2 reservations")
    assert (len(posts), Action.objects.count(), Delivery.objects.pending().count()) == (1, 1, 0)

    user.page.go_back()
    user.sees("no longer open")
    user.page.go_back()
    user.sees("Deliveries", "h1")
    assert len(posts) == 1


@pytest.mark.slow
def test_a_phone_shows_the_menu_and_the_reason_and_keeps_its_scroll(world, user):
    stay = add_stay(world)
    add_failing(1, "Apaleo answered 403 when asked for a reservation; check the permissions")
    user.page.set_viewport_size(PHONE | {"height": 640})
    user.go("/admin/")
    expect(user.page.locator(".connection h2")).to_be_in_viewport(ratio=0.99)

    user.page.set_viewport_size(PHONE)
    for url in [
        "/admin/",
        LAKEVIEW,
        *LISTS,
        guest_page(primary(world, stay).guest_id),
        object_page(stay),
    ]:
        user.go(url)
        assert user.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], url
    for entry in user.page.locator(".menu a").all():
        expect(entry).to_be_in_viewport(ratio=0.99)

    table = user.page.locator(".rows", has_text="Guest ids")
    scrolled = table.evaluate("table => { table.scrollLeft = 80; return table.scrollLeft }")
    HeldGuestId.objects.update(status="SPLIT")
    user.sees("Review")
    assert table.evaluate("table => table.scrollLeft") == scrolled > 0

    user.go(DELIVERIES)
    reason = user.page.locator("td.field-why").bounding_box()
    assert reason["width"] > 280
    assert reason["x"] + reason["width"] <= PHONE["width"]


@pytest.mark.slow
@pytest.mark.parametrize("with_scripts", [True, False], ids=["with scripts", "without"])
def test_an_email_in_any_search_field_reaches_no_address(world, user, with_scripts):
    stay = add_stay(world, primaryGuest=named("Anna Keller", email="quince@keller.example"))
    context = user.page.context.browser.new_context(java_script_enabled=with_scripts)
    context.add_cookies(user.page.context.cookies())
    page = context.new_page()
    addresses = []
    page.on("request", lambda sent: addresses.extend([sent.url, sent.headers.get("referer", "")]))

    for field in (".find input[name=q]", ".filters input[name=q]"):
        page.goto(user.url + DELIVERIES)
        page.locator(field).fill("quince@keller.example")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert page.url == user.url + guest_page(primary(world, stay).guest_id)
    assert [address for address in addresses if "quince" in address] == []
