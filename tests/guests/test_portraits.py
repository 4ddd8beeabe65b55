"""Which entries are the erased person, on people alone."""

import pytest

from sync.erasure.erase import companions_of
from sync.mapping.likeness import Digests
from sync.mapping.portrait import Portrait, meant
from sync.mapping.versions import Identity, Person, Slot

BOB = "Bob/Ott/bob@example.org/1960-01-02"


def people(*entries):
    """Each is `first name/last name/email/birth date`."""
    fields = [[*entry.split("/"), "", ""][:4] for entry in entries]
    identities = [
        Identity(first, last, email, "", born, "", "") for first, last, email, born in fields
    ]
    return [Person(Slot("ADDITIONAL_GUEST", n), one, {}) for n, one in enumerate(identities)]


def left_out(then, now):
    """Bob was erased while the object had `then`."""
    digests = Digests("a key")
    erased = Portrait.of(people(BOB)[0], digests)
    companions = companions_of(erased, people(*then), digests)
    return [now[one.slot.position] for one in meant(erased, companions, people(*now), digests)]


@pytest.mark.parametrize(
    "edited",
    [
        "Robert/Ott/bob@example.org",
        "Bob Maria/Ott/bob@example.org/1960-01-02",
        "Bob/Neu/bob@example.org",
        "Bob/Ott/new@example.org/1960-01-02",
        "B./Ott",
        "Anonymized/Anonymized/bob@example.org",
    ],
)
def test_the_person_is_known_again_after_an_edit(edited):
    assert left_out([BOB], ["Eva/Roth", edited]) == [edited]


def test_each_copy_of_the_entry_is_left_out():
    assert left_out([BOB], [BOB, BOB]) == [BOB, BOB]


@pytest.mark.parametrize(
    "companion",
    ["B./Ott/b@example.org", "Bob/Ott/son@example.org", "Bob/Ott", "Eva/Ott/bob@example.org"],
)
def test_a_companion_stays_also_once_the_person_has_left_the_object(companion):
    assert left_out([BOB, companion], [companion, BOB]) == [BOB]
    assert left_out([BOB, companion], [companion]) == []


@pytest.mark.parametrize(
    "newcomer",
    ["Eva/Roth/bob@example.org", "Eva/Ott/bob@example.org/1990-03-04", "B./Ott/b@example.org"],
)
def test_someone_else_who_takes_the_slot_is_sent(newcomer):
    assert left_out([BOB], [newcomer]) == []
