"""What is done to one connection leaves every other as it was, even one with the same ids."""

from io import StringIO

from django.apps import apps
from django.core.management import call_command

from connections.models import Connection
from deliveries.models import Delivery
from sync.models import HeldGuestId, Run
from tests.api.answers import assert_problem
from tests.api.calls import calls

OWNED = [
    model
    for model in apps.get_models()
    if any(field.related_model is Connection for field in model._meta.concrete_fields)
]


def rows_of(name):
    owned = [list(model.objects.filter(connection=name).order_by("pk").values()) for model in OWNED]
    return [Connection.objects.values().get(name=name), *owned]


def test_a_twin_with_the_same_objects_and_contacts_is_never_touched(world, endpoint):
    world.account.generate(reservations=12)
    shared = [world.account.person(email="desk@lakeview.example") for _ in range(2)]
    stay, refused = (world.account.add_reservation(primaryGuest=guest) for guest in shared)
    twin = world.connect("twin", world.account)
    world.full_sync("twin")
    for object_id in (stay, refused):
        world.deliver(object_id, name="twin")
    before, received = rows_of("twin"), twin.tenant.received

    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == refused
    run = world.full_sync()
    world.edit(stay, primaryGuest=world.account.person())
    for object_id, topic in [(stay, "Reservation"), (refused, "Reservation"), ("F", "Folio")]:
        world.deliver(object_id, topic)
    for begin in (world.engine.down, world.engine.heal, world.engine.heal):
        begin()
        world.drain()
        world.later(60)
    world.tenant.refuse = None
    guests = sorted({slot.guest_id for slot in HeldGuestId.objects.filter(connection="lakeview")})
    world.tenant.merge(*guests[:2])
    world.refresh()
    world.change("lakeview", webhookSecret="a-new-secret-5f0c21")
    world.reconcile()
    world.edit(stay, primaryGuest=world.account.person())
    call_command("verify", "lakeview", "--repair", stdout=StringIO(), stderr=StringIO())
    for call in calls("lakeview", run.id, stay, guests[-1]):
        needs_a_body = call[1].endswith("/decide")
        assert world.api(*call).status_code in ((400,) if needs_a_body else (200, 202, 409))

    assert (rows_of("twin"), twin.tenant.received) == (before, received)


def test_nothing_of_one_connection_is_read_or_changed_under_another(world, stay):
    world.connect("alpine", world.account)
    world.deliver(stay)
    run_id = world.api("POST", "/connections/lakeview/sync/full").json()["runId"]
    before = list(Delivery.objects.values())
    under = "/connections/alpine"

    for method, path in calls("alpine", run_id, stay):
        if run_id in path or stay in path:
            assert_problem(world.api(method, path), 404, "not-found")
    for kind in ("runs", "deliveries", "splits"):
        assert world.api("GET", f"{under}/{kind}").json()["items"] == []
    assert world.api("POST", f"{under}/deliveries/retry").json() == {"retried": 0}
    assert world.api("POST", f"{under}/sync/full").status_code == 202
    world.drain("alpine")

    assert list(Delivery.objects.values()) == before
    assert Run.objects.get(id=run_id).finished_at is None
