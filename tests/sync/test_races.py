"""Two submissions of one object that overlap."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django import db
from django.db import transaction

from connections.link import Link
from connections.patience import Patience
from sync import readings, recording, sending
from sync.claiming import claim
from sync.submitting import submit
from sync.versions import Key
from tests.harness.processes import eventually


@pytest.fixture
def stay(world):
    reservation_id = world.account.add_reservation()
    world.full_sync()
    return reservation_id


@pytest.fixture
def link(world):
    return Link.open(world.connection(), Patience())


def read(link, object_id, object_type="reservation"):
    return [readings.fetch_one(link.apaleo, Key(object_type, object_id))]


def finish(link, made):
    for batch in sending.batches(made.versions):
        recording.record(link.connection, made.token, sending.send(link.engine, batch), None)


def test_a_stale_page_does_not_displace_a_newer_version(world, link, stay):
    a = world.account.reservations[stay]["primaryGuest"]
    world.edit(stay, primaryGuest=world.account.person())
    stale = read(link, stay)
    world.edit(stay, primaryGuest=a)
    assert submit(link, read(link, stay)).submitted == 0

    submit(link, stale)

    world.assert_converged()


def test_an_answer_that_comes_after_a_later_claim_records_nothing(world, link, stay):
    world.edit(stay, primaryGuest=world.account.person())
    slow = claim(link.connection, read(link, stay), {})
    world.edit(stay, primaryGuest=world.account.person())
    submit(link, read(link, stay))

    finish(link, slow)

    world.assert_converged()


def test_an_object_whose_process_died_after_the_claim_is_read_again(world, link, stay):
    world.edit(stay, primaryGuest=world.account.person())
    claim(link.connection, read(link, stay), {})

    world.later(60)
    world.drain()

    world.assert_converged()


def test_a_booking_made_due_while_it_is_being_sent_stays_due(world, link, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.later()
    slow = claim(link.connection, read(link, booking_id, "booking"), {})
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.edit(stay, primaryGuest=world.account.person())
    submit(link, read(link, stay))

    finish(link, slow)
    world.drain()

    world.assert_converged()


def test_a_read_from_before_a_debt_does_not_settle_it(world, link, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    early = read(link, booking_id, "booking")
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.edit(stay, primaryGuest=world.account.person())
    submit(link, read(link, stay))

    submit(link, early)
    world.drain()

    world.assert_converged()


@pytest.mark.postgresql
def test_a_claim_waits_for_another_and_then_sees_its_voided_hash(world, link, stay):
    a = world.account.reservations[stay]["primaryGuest"]
    world.edit(stay, primaryGuest=world.account.person())
    reading_of_b = read(link, stay)
    world.edit(stay, primaryGuest=a)
    reading_of_a, over = read(link, stay), Event()

    def claim_a():
        try:
            return claim(link.connection, reading_of_a, {})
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
        claim_of_b = claim(link.connection, reading_of_b, {})
        claim_of_a = pool.submit(claim_a)
        eventually(someone_waits)
    finish(link, claim_of_b)
    finish(link, claim_of_a.result())

    world.assert_converged()
