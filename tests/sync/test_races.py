"""Two submissions of one object that overlap."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django import db
from django.db import transaction

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from sync import fetch
from sync.mapping.versions import Key
from sync.submit.path import Submission
from tests.harness.processes import eventually

pytestmark = pytest.mark.both_databases


@pytest.fixture
def stay(world):
    reservation_id = world.account.add_reservation()
    world.full_sync()
    return reservation_id


@pytest.fixture
def clients(world, stay):
    return Clients.open(world.connection(), RetryPolicy())


def read(clients, object_id, object_type="reservation"):
    return fetch.fetch(clients.apaleo, [Key(object_type, object_id)])


def claim(clients, fetched):
    return Submission(clients, fetched, comparisons={})


def submit(clients, fetched):
    return claim(clients, fetched).complete()


def test_a_stale_page_does_not_displace_a_newer_version(world, clients, stay):
    a = world.account.reservations[stay]["primaryGuest"]
    world.edit(stay, primaryGuest=world.account.person())
    stale = read(clients, stay)
    world.edit(stay, primaryGuest=a)
    assert submit(clients, read(clients, stay)).stored == {}

    submit(clients, stale)

    world.assert_converged()


def test_an_answer_that_comes_after_a_later_claim_records_nothing(world, clients, stay):
    world.edit(stay, primaryGuest=world.account.person())
    slow = claim(clients, read(clients, stay))
    world.edit(stay, primaryGuest=world.account.person())
    submit(clients, read(clients, stay))

    slow.complete()

    world.assert_converged()


def test_an_object_whose_process_died_after_the_claim_is_read_again(world, clients, stay):
    world.edit(stay, primaryGuest=world.account.person())
    claim(clients, read(clients, stay))

    world.later(60)
    world.drain()

    world.assert_converged()


def test_a_booking_made_due_while_it_is_being_sent_stays_due(world, clients, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.later()
    slow = claim(clients, read(clients, booking_id, "booking"))
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.edit(stay, primaryGuest=world.account.person())
    submit(clients, read(clients, stay))

    slow.complete()
    world.drain()

    world.assert_converged()


def test_a_read_from_before_a_request_for_one_does_not_settle_it(world, clients, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    early = read(clients, booking_id, "booking")
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.edit(stay, primaryGuest=world.account.person())
    submit(clients, read(clients, stay))

    submit(clients, early)
    world.drain()

    world.assert_converged()


@pytest.mark.postgresql
def test_a_claim_waits_for_another_and_then_sees_its_voided_hash(world, clients, stay):
    a = world.account.reservations[stay]["primaryGuest"]
    world.edit(stay, primaryGuest=world.account.person())
    reading_of_b = read(clients, stay)
    world.edit(stay, primaryGuest=a)
    reading_of_a, over = read(clients, stay), Event()

    def claim_a():
        try:
            return claim(clients, reading_of_a)
        finally:
            over.set()
            db.connection.close()

    def someone_waits():
        with db.connection.cursor() as cursor:
            cursor.execute(
                "select 1 from pg_locks where not granted "
                "and pg_backend_pid() = any(pg_blocking_pids(pid))"
            )
            return cursor.fetchone() or over.is_set()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        claim_of_b = claim(clients, reading_of_b)
        claim_of_a = pool.submit(claim_a)
        eventually(someone_waits)
    claim_of_b.complete()
    claim_of_a.result().complete()

    # It had expected to send nothing, so its people have yet to be looked up.
    assert world.row(stay).due_at
    world.settle()

    world.assert_converged()
