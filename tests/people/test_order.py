"""A contact identifies one person, whichever way the objects arrive."""

from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from threading import Barrier

from django import db
from django.core.management import call_command

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from sync import fetch
from sync.mapping.versions import Key
from sync.submit.path import Submission
from tests.api.answers import status_of

EMAIL = "front.desk@lakeview.example"
SHARED = {("PRIMARY_GUEST", "EMAIL", "SHARED")}


def book(world, guest=None, **fields):
    guest = guest or world.account.person(email=EMAIL)
    return world.account.add_reservation(primaryGuest=guest, **fields)


def deliver(world, *stays):
    for stay in stays:
        world.deliver(stay)
    world.drain()


def carriers(world):
    """The surnames on all records that have the email as an identifier."""
    payloads = [record.body["payload"] for record in world.tenant.records.values()]
    return {payload["lastName"] for payload in payloads if payload.get("email") == EMAIL}


def surname(world, stay):
    return world.account.reservations[stay]["primaryGuest"]["lastName"]


def test_the_first_person_keeps_it_and_the_api_says_who_went_without(world):
    first, second = book(world, age=90), book(world, age=60)

    run = world.full_sync()

    world.assert_converged()
    assert carriers(world) == {surname(world, first)}
    assert (run.guests_created, run.guests_attached, run.contacts_withheld) == (4, 0, 1)
    assert world.api("GET", f"/connections/lakeview/objects/reservation/{second}").json()[
        "withheld"
    ] == [
        {
            "role": "PRIMARY_GUEST",
            "position": None,
            "kind": "EMAIL",
            "reason": "SHARED",
            "guestId": world.held(first)["PRIMARY_GUEST", None].guest_id,
            "difference": "FIRST_NAME",
        }
    ]


def test_a_booker_comes_first_also_when_her_traveller_is_delivered_before_her(world):
    world.full_sync()
    assistant = world.account.person(email=EMAIL)
    stay = book(world, booker=assistant)

    deliver(world, stay)

    world.assert_converged()
    assert carriers(world) == {assistant["lastName"]}


def test_a_primary_guest_comes_before_companions(world):
    stay = book(world, additionalGuests=[world.account.person(email=EMAIL)])

    deliver(world, stay)

    assert world.withheld(stay) == {("ADDITIONAL_GUEST", "EMAIL", "SHARED")}


def test_a_reservation_that_is_given_away_does_not_take_the_email_along(world):
    stay = book(world)
    keeper = surname(world, stay)
    deliver(world, stay)

    world.edit(stay, primaryGuest=world.account.person(email=EMAIL))
    deliver(world, stay)
    assert (carriers(world), world.withheld(stay)) == ({keeper}, SHARED)

    world.edit(stay, primaryGuest=world.account.person())
    deliver(world, stay)
    assert world.withheld(stay) == set()


def test_each_tenant_has_its_own_holders(world):
    alpine = world.connect("alpine")
    deliver(world, book(world))
    stay = alpine.account.add_reservation(primaryGuest=alpine.account.person(email=EMAIL))

    world.full_sync("alpine")

    assert world.withheld(stay, "alpine") == set()


def test_workers_that_meet_it_at_once_agree_on_who_is_first(world):
    world.full_sync()
    stays = [book(world) for _ in range(6)]
    together = Barrier(len(stays))

    def work(stay):
        clients = Clients.open(world.connection(), RetryPolicy())
        read = fetch.fetch(clients.apaleo, [Key("reservation", stay)])
        together.wait()
        Submission(clients, read).complete()
        db.connection.close()

    with ThreadPoolExecutor(len(stays)) as pool:
        list(pool.map(work, stays))

    world.settle()
    world.settle()

    world.assert_converged()
    assert len(carriers(world)) == 1


def test_a_merge_moves_the_held_ids_at_once(world):
    guest = world.account.person()
    halves = [{**guest, "phone": None}, {**guest, "email": None}]
    stays = [book(world, one) for one in halves]
    deliver(world, *stays)

    deliver(world, book(world, guest))

    world.assert_converged()
    assert status_of(world)["counters"]["guestsMerged"] == 1


def test_verify_is_clean_straight_after_a_first_sync_that_merged_guests(world):
    guest = world.account.person()
    for age, one in enumerate([guest, {**guest, "phone": None}, {**guest, "email": None}]):
        book(world, one, age=60 + age)
    assert world.full_sync().guests_merged == 1

    call_command("verify", stdout=StringIO(), stderr=StringIO())

    world.assert_converged()
