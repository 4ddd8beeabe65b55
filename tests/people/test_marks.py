"""A contact that is on its way counts as taken."""

from unittest import mock

import pytest

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from deliveries.process import drain
from guestgraph_apaleo.tasks import prune
from sync import fetch
from sync.mapping.versions import Key
from sync.models import Marks
from sync.submit import marks
from sync.submit.path import Submission
from tests.harness.clock import MINUTE
from tests.people.entries import PHONE, alone, arrive, deliver, guest_of, person

pytestmark = pytest.mark.both_databases


@pytest.fixture(autouse=True)
def ready(world):
    world.full_sync()


def on_its_way(world, guest):
    """Claimed by another worker, and not yet stored."""
    stay = world.account.add_reservation(primaryGuest=guest)
    clients = Clients.open(world.connection(), RetryPolicy())
    return stay, Submission(clients, fetch.fetch(clients.apaleo, [Key("reservation", stay)]))


def test_a_second_person_waits_and_is_then_sent_without_the_contact(world):
    annas, submission = on_its_way(world, person("Anna|Keller"))

    bens = arrive(world, person("Ben|Roth"))
    assert world.row(bens).state == "DEFERRED"

    submission.complete()
    world.settle()
    assert guest_of(world, bens) != guest_of(world, annas)
    world.assert_converged()


def test_the_same_person_and_other_people_do_not_wait(world):
    on_its_way(world, person("Anna|Keller"))

    stays = [arrive(world, person("Anna|Keller")), arrive(world, alone("Ben|Roth", phone=PHONE))]

    assert [world.row(stay).state for stay in stays] == ["SUBMITTED", "SUBMITTED"]


def test_two_workers_do_not_join_one_vague_guest_by_different_contacts(world):
    arrive(world, person("A.|Keller", phone=PHONE))
    annas, submission = on_its_way(world, person("Anna|Keller"))

    arnos = arrive(world, alone("Arno|Keller", phone=PHONE))
    submission.complete()
    world.settle()

    assert guest_of(world, arnos) != guest_of(world, annas)


def test_a_record_that_is_stored_during_the_lookups_is_not_missed(world):
    annas, submission = on_its_way(world, person("Anna|Keller"))
    bens = world.account.add_reservation(primaryGuest=person("Ben|Roth"))

    def store_anna_after_the_lookups(clients, *rest):
        submission.complete()
        return place(clients, *rest)

    place = marks.place
    with mock.patch.object(marks, "place", store_anna_after_the_lookups):
        world.deliver(bens)
        drain("lakeview", should_end=lambda: True)
    world.settle()

    assert guest_of(world, bens) != guest_of(world, annas)


def test_the_marks_of_a_worker_that_died_lapse(world):
    on_its_way(world, person("Anna|Keller"))
    bens = arrive(world, person("Ben|Roth"))

    world.later(130)
    deliver(world, bens)
    world.settle()

    world.assert_converged()


def test_marks_are_deleted_soon_after_their_request(world):
    arrive(world, person("Anna|Keller"))
    world.later(11 * MINUTE)

    prune()

    assert not Marks.objects.exists()
