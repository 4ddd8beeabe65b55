from uuid import uuid4

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from deliveries.models import Delivery
from sync.models import HeldGuestId

PASSWORD = "quartz-heron-ferry-81"
DELIVERIES = "/admin/deliveries/delivery/"
REFUSED = "/admin/sync/apaleoobject/"
SPLITS = "/admin/sync/heldguestid/"
SHARED = "/admin/sync/withheldcontact/"
RUNS = "/admin/sync/run/"
ACTIVITY = "/admin/guestgraph_apaleo/action/"
LISTS = [DELIVERIES, REFUSED, SPLITS, SHARED, RUNS, ACTIVITY]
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


def add_deliveries(count, connection="lakeview", **fields):
    fields = {"event_type": "reservation/changed", "object_type": "reservation"} | fields
    return Delivery.objects.bulk_create(
        Delivery(connection_id=connection, **{"event_id": uuid4(), "object_id": f"R-{n}"} | fields)
        for n in range(count)
    )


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
