"""An erasure meets a stay of the person that is being sent."""

from types import SimpleNamespace

import pytest
from django.core.management import CommandError

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from sync import fetch
from sync.mapping.versions import Key
from sync.models import Erasure
from sync.submit import marks
from sync.submit.path import Submission
from tests.guests.erasing import (
    COMPANION,
    assert_stays_out,
    command,
    erase,
)
from tests.guests.reader import PRIMARY

pytestmark = pytest.mark.both_databases


def claimed(world, stay):
    world.edit(stay, additionalGuests=[world.account.person()])
    clients = Clients.open(world.connection(), RetryPolicy())
    return Submission(clients, fetch.fetch(clients.apaleo, [Key("reservation", stay)]))


def test_it_waits_for_a_submission_on_its_way_and_lists_its_record(world, stay, monkeypatch):
    guest_id = world.held(stay)[PRIMARY].guest_id
    on_its_way = claimed(world, stay)
    waiting = SimpleNamespace(monotonic=lambda: 0, sleep=lambda seconds: on_its_way.complete())
    monkeypatch.setattr("sync.erasure.erase.time", waiting)

    said = command("erase", "lakeview", guest_id, "--yes")

    assert world.tenant.roster("reservation", stay)[PRIMARY].id in said
    assert list(world.held(stay)) == [COMPANION]
    assert "; 0 differ" in command("verify")


def test_it_waits_for_a_new_stay_of_the_guest_too(world, stay, anna, monkeypatch):
    guest_id = world.held(stay)[PRIMARY].guest_id
    new_stay = world.account.add_reservation(primaryGuest=anna)
    key = Key("reservation", new_stay)
    clients = Clients.open(world.connection(), RetryPolicy())
    on_its_way = Submission(clients, fetch.fetch(clients.apaleo, [key]))
    waiting = SimpleNamespace(monotonic=lambda: 0, sleep=lambda seconds: on_its_way.complete())
    monkeypatch.setattr("sync.erasure.erase.time", waiting)

    said = command("erase", "lakeview", guest_id, "--yes")

    assert world.tenant.roster("reservation", new_stay)[PRIMARY].id in said


def test_it_erases_nothing_if_that_submission_is_not_answered(world, stay, monkeypatch):
    guest_id = world.held(stay)[PRIMARY].guest_id
    claimed(world, stay)
    monkeypatch.setattr("sync.erasure.erase.LONGEST_WAIT", 0)

    with pytest.raises(CommandError, match="on its way"):
        command("erase", "lakeview", guest_id, "--yes")

    assert not Erasure.objects.exists()


@pytest.mark.slow
def test_an_edit_that_was_looked_up_before_the_erasure_is_not_sent(world, stay, anna, monkeypatch):
    def erase_and_mark(*arguments):
        monkeypatch.undo()
        erase(world, stay)
        return marks.place(*arguments)

    monkeypatch.setattr(marks, "place", erase_and_mark)
    claimed(world, stay).complete()

    assert_stays_out(world, anna)


@pytest.mark.slow
def test_what_is_sent_while_the_question_stands_is_listed_and_released_too(
    world, stay, monkeypatch
):
    def answer_late():
        world.edit(stay, additionalGuests=[world.account.person()])
        world.reconcile()
        return "lakeview"

    monkeypatch.setattr("sys.stdin", SimpleNamespace(readline=answer_late))

    said = command("erase", "lakeview", world.held(stay)[PRIMARY].guest_id)

    assert world.tenant.roster("reservation", stay)[PRIMARY].id in said.partition("meanwhile")[2]
    assert list(world.held(stay)) == [COMPANION]
    assert "; 0 differ" in command("verify")
