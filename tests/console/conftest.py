import os
import re
import shutil
from uuid import uuid4

import pytest
from django import db
from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone
from django.utils.html import strip_tags
from playwright.sync_api import expect, sync_playwright

from deliveries.models import Delivery
from sync.models import ApaleoObject, HeldGuestId

PATIENCE_MS = 60_000
PASSWORD = "quartz-heron-ferry-81"
DELIVERIES = "/admin/deliveries/delivery/"
REFUSED = "/admin/sync/apaleoobject/"
SPLITS = "/admin/sync/heldguestid/"
SHARED = "/admin/sync/withheldcontact/"
RUNS = "/admin/sync/run/"
ACTIVITY = "/admin/guestgraph_apaleo/action/"
LEFT = "/admin/sync/leftguestid/"
SEARCH = "/admin/search/"
LISTS = [DELIVERIES, REFUSED, SPLITS, SHARED, LEFT, RUNS, ACTIVITY]
LAKEVIEW = "/admin/connections/connection/lakeview/change/"


def account(name, group, password=None):
    user = User.objects.create_user(name, password=password, is_staff=True)
    user.groups.set(Group.objects.filter(name=group))
    return user


def logged_in(user):
    client = Client(raise_request_exception=False)
    client.force_login(user)
    return client


def press(client, url, **form):
    answer = client.post(url, form, follow=True)
    assert answer.status_code == 200
    return answer.text


def object_page(object_id, object_type="reservation"):
    return f"{REFUSED}lakeview/{object_type}/{object_id}/change/"


def guest_page(guest_id, name="lakeview"):
    return f"/admin/connections/connection/{name}/guests/{guest_id}/"


def primary(world, stay, name="lakeview"):
    return world.held(stay, name)["PRIMARY_GUEST", None]


def named(name, **more):
    first_name, last_name = name.rsplit(" ", 1)
    return {"firstName": first_name, "lastName": last_name, **more}


def rows(page, heading=""):
    """The text of each cell in the first table under the heading."""
    if heading:
        page = page.partition(f"<h2>{heading}")[2]
    body = page.partition("<tbody>")[2].partition("</tbody>")[0]
    table = []
    for row in body.split("</tr>")[:-1]:
        cells = re.findall(r"<td.*?</td>", row.replace("<small>", " "), re.S)
        table.append([" ".join(strip_tags(cell).split()) for cell in cells])
    return table


def add_deliveries(count, connection="lakeview", **fields):
    fields = {"event_type": "reservation/changed", "object_type": "reservation"} | fields
    return Delivery.objects.bulk_create(
        Delivery(connection_id=connection, **{"event_id": uuid4(), "object_id": f"R-{n}"} | fields)
        for n in range(count)
    )


def add_failing(count, reason, connection="lakeview", **fields):
    """Pending deliveries, each of an object of its own that failed for this reason."""
    failed = {"state": "REFUSED", "attempts": 1, "reason": reason, "read_after": timezone.now()}
    deliveries = []
    for _ in range(count):
        named = {"object_type": "reservation", "object_id": f"F-{uuid4().hex[:12].upper()}"}
        row = ApaleoObject.objects.create(connection_id=connection, **named, **failed | fields)
        deliveries += add_deliveries(1, connection, target=row, **named)
    return deliveries


def add_stay(world, name="lakeview", **fields):
    account = world.hotels[name].account
    stay = account.add_reservation(**{"primaryGuest": account.person()} | fields)
    world.later()
    world.full_sync(name)
    return stay


def listed(client, url):
    return list(client.get(url).context["cl"].result_list)


def split_a_guest(world):
    """Gives the slot whose record the engine moved, and the guest that owns it now."""
    guest = world.account.person()
    stays = [world.account.add_reservation(primaryGuest=guest) for _ in range(2)]
    world.later()
    world.full_sync()
    [held] = world.held(stays[1]).values()
    [owner] = world.tenant.unmerge(held.guest_id, [held.source_record_id])
    world.refresh()
    return HeldGuestId.objects.awaiting_person().get(pk=held.pk), owner


def refuse_a_reservation(world):
    stuck = world.account.add_reservation(primaryGuest=world.account.person())
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == stuck
    world.later()
    world.deliver(stuck)
    world.drain()
    return stuck


@pytest.fixture
def operator(world):
    return logged_in(account("on-call", "Operator"))


@pytest.fixture
def viewer(world):
    return logged_in(account("onlooker", "Viewer"))


@pytest.fixture
def page(world, monkeypatch):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        end = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        end("needs chromium or google-chrome on the PATH")
    # Playwright keeps an event loop in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()
        # Django opened a second session inside the event loop, which later tests cannot see.
        db.connections.close_all()
