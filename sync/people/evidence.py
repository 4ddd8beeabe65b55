"""The table of what must speak for two names to be one person's."""

from enum import Flag, IntEnum, auto
from functools import cache

from sync.people.spelling import Likeness


class Relation(IntEnum):
    """Where the other entry stands. A higher number is closer."""

    CIRCLE = 0
    """They have only a third person in common, such as the assistant who books them."""
    CONTACT = 1
    """They have a contact in common."""
    BOOKER_AND_GUEST = 2
    OTHER_ROOM = 3
    """On another reservation of the same booking."""
    SAME_OBJECT = 4
    """On another version of the same reservation or booking."""


class Evidence(Flag):
    NAME = auto()
    """The names are enough."""
    CONTACT = auto()
    """They share an email, or at least differ in no email or phone."""
    BIRTH_DATE = auto()
    DOCUMENT = auto()


# In a cell, any one of the kinds will do.
NEVER = Evidence(0)
NAME = Evidence.NAME
BIRTH = Evidence.BIRTH_DATE
PAPER = Evidence.DOCUMENT
PROOF = BIRTH | PAPER
CONTACT = Evidence.CONTACT | PROOF
# Twins have one birth date, and a child may be given a parent's passport. So where the first names
# differ, only one of the two counts.
CONTACT_OR_BIRTH = Evidence.CONTACT | BIRTH
CONTACT_OR_PAPER = Evidence.CONTACT | PAPER

L = Likeness
EQUAL = [L.EQUAL]
WHOLE = [L.EQUAL, L.ADDED]
VARIANT = [L.HARMLESS_SLIP, L.NICKNAME, L.INITIAL]
TWINLIKE = [L.RISKY_SLIP, L.CUT_SHORT]
FAR = [L.COMPOUND, L.LOOSE, L.RELATED]
SIMILAR = [L.EQUAL, L.ADDED, L.INITIAL, L.HARMLESS_SLIP, L.SLIP, L.LOOSE]

# The first row that has both likenesses decides. What no row has is never one person.
# fmt: off
TABLE = [
    # First names           Surnames              Same object       Other room Circle  Otherwise
    (EQUAL,                 [*WHOLE, L.INITIAL],  NAME,             NAME,      NAME,   NAME),
    ([L.ADDED],             [*WHOLE, L.INITIAL],  NAME,             PROOF,     NAME,   NAME),
    (WHOLE,                 [L.HARMLESS_SLIP],    NAME,             PROOF,     NAME,   CONTACT),
    (WHOLE,                 [L.SLIP],             NAME,             PROOF,     PROOF,  CONTACT),
    (WHOLE,                 [L.LOOSE],            CONTACT,          PROOF,     PROOF,  PROOF),
    (WHOLE,                 [L.DIFFERENT],        PROOF,            PROOF,     PROOF,  PROOF),
    (VARIANT,               WHOLE,                NAME,             NAME,      NAME,   NAME),
    (VARIANT,               SIMILAR,              PROOF,            PROOF,     PROOF,  PROOF),
    ([L.COMPOUND],          WHOLE,                CONTACT_OR_PAPER, PAPER,     PAPER,  PAPER),
    ([L.SLIP],              EQUAL,                CONTACT_OR_BIRTH, NEVER,     BIRTH,  BIRTH),
    ([L.SLIP],              SIMILAR,              BIRTH,            NEVER,     BIRTH,  BIRTH),
    (TWINLIKE,              EQUAL,                CONTACT_OR_PAPER, PAPER,     PAPER,  PAPER),
    (TWINLIKE + FAR,        SIMILAR,              PAPER,            PAPER,     PAPER,  PAPER),
    ([L.BOTH_MISSING],      EQUAL,                NAME,             NAME,      NEVER,  NAME),
    ([L.MISSING],           EQUAL,                CONTACT_OR_BIRTH, BIRTH,     NEVER,  BIRTH),
    ([L.BOTH_MISSING],      [L.ADDED],            BIRTH,            BIRTH,     NEVER,  BIRTH),
    ([L.MISSING],           SIMILAR,              BIRTH,            BIRTH,     NEVER,  BIRTH),
]
# fmt: on


@cache
def evidence_needed(first: Likeness, surname: Likeness, relation: Relation) -> Evidence:
    for first_names, surnames, same_object, other_room, circle, otherwise in TABLE:
        if first in first_names and surname in surnames:
            columns = {
                Relation.SAME_OBJECT: same_object,
                Relation.OTHER_ROOM: other_room,
                Relation.CIRCLE: circle,
            }
            return columns.get(relation, otherwise)
    return NEVER
