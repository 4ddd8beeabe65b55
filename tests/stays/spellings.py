"""How a traveller's name is written by themselves, by a channel, and from their passport."""

from random import Random

from anyascii import anyascii

from guestgraph_apaleo.sandbox.apaleo import names

from .travellers import Traveller

# What is unusual about it, if anything, and the name.
Spelling = tuple[str, names.Name]

SHORTEST_CUT = 4


def as_given(traveller: Traveller, dice: Random, typos: float) -> Spelling:
    """Typed into a booking form, or heard on the telephone."""
    name = (traveller.first_name, traveller.surname)
    if traveller.nickname and dice.random() < 0.6:
        return "nickname", (traveller.nickname, traveller.surname)
    if dice.random() < typos:
        return "typo", names.mistyped(name, dice)
    if dice.random() < 0.08:
        kind = dice.choice(["case", "case", "accents", "spelling", "swapped", "initial"])
        return kind, names.variant(kind, name, dice)
    return "", name


def as_in_passport(traveller: Traveller, dice: Random, typos: float) -> Spelling:
    first = traveller.first_name
    last = traveller.surname
    traits = traveller.traits
    if traits.middle_name and dice.random() < 0.3:
        return "middle name", (f"{first} {traits.middle_name}", last)
    if traits.second_surname and dice.random() < 0.3:
        return "second surname", (first, f"{last} {traits.second_surname}")
    if dice.random() < typos:
        return "typo", names.mistyped((first, last), dice)
    return "", (first, last)


def as_from_a_channel(traveller: Traveller, dice: Random) -> Spelling:
    """Airline systems know only capitals, and have no field for a title."""
    first = anyascii(traveller.first_name).upper()
    last = anyascii(traveller.surname).upper()
    title = traveller.traits.titles[0].upper()

    roll = dice.random()
    if roll < 0.3:
        return "all in lastName", ("", f"{last}/{first} {title}")
    if roll < 0.45:
        return "glued title", (first + title, last)
    if roll < 0.55 and len(first) > SHORTEST_CUT + 2:
        length = dice.randint(SHORTEST_CUT, SHORTEST_CUT + 2)
        return "cut short", (first[:length].strip(), last)
    return "case", (first, last)
