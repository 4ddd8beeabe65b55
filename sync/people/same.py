"""Whether two entries are the same person.

It is asked only of entries that share a contact or a booking. In doubt they are two people,
because a duplicate can be merged later, and a wrong merge shows one guest's stays to another.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from enum import IntEnum, StrEnum

from rapidfuzz.distance import OSA

from sync.people import spelling
from sync.people.details import Details
from sync.people.name_match import NameMatch, match_names
from sync.people.names import COMMON_FIRST_NAMES
from sync.people.spelling import Likeness


class Relation(IntEnum):
    """Where the other entry stands. A higher number is closer."""

    ELSEWHERE = 0
    BOOKER_AND_GUEST = 1
    """One is the booker, and the other is on a reservation of that booking."""
    OTHER_ROOM = 2
    """On another reservation of the same booking."""
    SAME_OBJECT = 3
    """On another version of the same reservation or booking."""


class Aspect(StrEnum):
    """Why two entries count as two people. The most telling comes first."""

    FIRST_NAME = "FIRST_NAME"
    SURNAME = "SURNAME"
    BIRTH_DATE = "BIRTH_DATE"
    SEX = "SEX"
    MIDDLE_NAME = "MIDDLE_NAME"
    GENERATION = "GENERATION"
    DOCUMENT = "DOCUMENT"
    EMAIL = "EMAIL"
    PHONE = "PHONE"
    TOO_VAGUE = "TOO_VAGUE"
    SAME_ROOM = "SAME_ROOM"
    MANY_SHARE_IT = "MANY_SHARE_IT"
    UNMERGED = "UNMERGED"


@dataclass(frozen=True, slots=True)
class Verdict:
    difference: Aspect | None
    """None for the same person."""
    contradictions: frozenset[Aspect] = frozenset()
    """What speaks for two people. Entries that only say too little have none."""
    agreements: frozenset[Aspect] = frozenset()
    """What both entries have, and have alike."""
    corrections: frozenset[Aspect] = frozenset()
    """What differs, but is explained: by a slip, or by an equal birth date or document."""

    @property
    def is_same(self) -> bool:
        return self.difference is None

    @property
    def confirmed(self) -> frozenset[Aspect]:
        return self.agreements | self.corrections

    def contradicts_beyond(self, confirmed: frozenset[Aspect]) -> Aspect | None:
        """The first contradiction that other entries have not cleared up."""
        # Another of the guest's entries confirms our first name, and this one has a different one.
        # So it is someone else, merged in earlier, and nothing that it says counts against us.
        if Aspect.FIRST_NAME in self.contradictions & confirmed:
            return None
        unexplained = self.contradictions - confirmed
        return next((aspect for aspect in Aspect if aspect in unexplained), None)


ANOTHER_FIRST_NAME = (
    Likeness.SLIP,
    Likeness.LOOSE,
    Likeness.CUT_SHORT,
    Likeness.RELATED,
    Likeness.DIFFERENT,
)


def compare(ours: Details, theirs: Details, relation: Relation = Relation.ELSEWHERE) -> Verdict:
    """Two entries are one person if nothing contradicts that, and their names say enough.

    The names say enough if they are close, if an equal birth date or document excuses their
    difference, or if one corrects the other on the same object. Another name, birth date, sex,
    generation or document contradicts, unless it is excused or corrected in the same way.
    """
    match = match_names(ours, theirs)
    agreements = find_agreements(ours, theirs, match)
    corrections = find_corrections(ours, theirs, match, relation)
    is_excused = is_name_excused(ours, theirs, match, agreements)
    if is_excused:
        corrections |= differing_parts(match)

    contradictions = find_contradictions(ours, theirs, match, relation) - corrections
    if needs_exact_name(ours, theirs, match, relation, is_excused):
        contradictions |= differing_parts(match)

    difference = next((aspect for aspect in Aspect if aspect in contradictions), None)
    is_corrected = not match.is_exact and differing_parts(match) <= corrections
    is_close = match.is_close and not may_be_fellow_traveller(match, relation)
    is_enough = is_close or is_excused or is_corrected
    if not (difference or is_enough or is_same_bare_surname(ours, theirs, match, relation)):
        is_other_initial = match.first == Likeness.OTHER_INITIAL
        difference = Aspect.FIRST_NAME if is_other_initial else Aspect.TOO_VAGUE
    return Verdict(difference, contradictions, agreements, corrections)


def compare_with_all(ours: Details, entries: Mapping[Details, Relation]) -> Verdict:
    """Whether this is the person whom all those entries describe.

    One entry has to fit. Another may contradict only in something that a fitting entry confirms.
    So John is the guest who was once typed as Jon, but Arno is not the one known as A. and Anna.
    """
    verdicts = [compare(ours, theirs, relation) for theirs, relation in entries.items()]
    fitting = [verdict for verdict in verdicts if verdict.is_same]
    if not fitting:
        return max(verdicts, key=lambda verdict: len(verdict.agreements))

    agreements: frozenset[Aspect] = frozenset()
    corrections: frozenset[Aspect] = frozenset()
    for verdict in fitting:
        agreements |= verdict.agreements
        corrections |= verdict.corrections

    for verdict in verdicts:
        if difference := verdict.contradicts_beyond(agreements | corrections):
            return Verdict(difference, verdict.contradictions)
    return Verdict(None, agreements=agreements, corrections=corrections)


def differing_parts(match: NameMatch) -> frozenset[Aspect]:
    parts = {Aspect.FIRST_NAME: match.first, Aspect.SURNAME: match.surname}
    return frozenset(part for part in parts if parts[part] != Likeness.EQUAL)


def find_agreements(ours: Details, theirs: Details, match: NameMatch) -> frozenset[Aspect]:
    has_middle_names = len(match.ours.given) > 1 and len(match.theirs.given) > 1
    middle_names_differ = spelling.middle_names_differ(match.ours.given, match.theirs.given)
    agrees = {
        Aspect.FIRST_NAME: match.first == Likeness.EQUAL,
        Aspect.SURNAME: match.surname == Likeness.EQUAL,
        Aspect.MIDDLE_NAME: has_middle_names and not middle_names_differ,
        Aspect.BIRTH_DATE: are_born_together(ours, theirs),
        Aspect.SEX: are_equal(ours.sex, theirs.sex),
        Aspect.DOCUMENT: are_equal(ours.document, theirs.document),
        Aspect.EMAIL: are_equal(ours.email, theirs.email),
        Aspect.PHONE: are_equal(ours.phone, theirs.phone),
    }
    # "Paulo Teixeira" confirms that he is no "Filho", just as "Filho" confirms that he is.
    agrees[Aspect.GENERATION] = match.ours.generation == match.theirs.generation
    return frozenset(aspect for aspect in agrees if agrees[aspect])


def find_corrections(
    ours: Details, theirs: Details, match: NameMatch, relation: Relation
) -> frozenset[Aspect]:
    """A small change to an entry of the same object, with the same contacts, mends a slip."""
    corrections = set()
    if match.first == Likeness.HARMLESS_SLIP:
        corrections.add(Aspect.FIRST_NAME)
    # A son with his father's name and passport was not born within a year of him.
    has_same_name = match.is_close and match.first in (Likeness.EQUAL, Likeness.HARMLESS_SLIP)
    has_same_document = are_equal(ours.document, theirs.document)
    if has_same_name and has_same_document and are_within_a_year(ours.born, theirs.born):
        corrections.add(Aspect.BIRTH_DATE)
    if relation != Relation.SAME_OBJECT or contacts_differ(ours, theirs):
        return frozenset(corrections)

    if match.first in (Likeness.SLIP, Likeness.CUT_SHORT) and match.surname == Likeness.EQUAL:
        corrections.add(Aspect.FIRST_NAME)
    if match.first == Likeness.EQUAL and match.surname == Likeness.LOOSE:
        corrections.add(Aspect.SURNAME)
    if match.is_exact:
        if are_within_a_year(ours.born, theirs.born) or OSA.distance(ours.born, theirs.born) == 1:
            corrections.add(Aspect.BIRTH_DATE)
        if OSA.distance(ours.document, theirs.document) == 1:
            corrections.add(Aspect.DOCUMENT)
    return frozenset(corrections)


def is_name_excused(
    ours: Details, theirs: Details, match: NameMatch, agreements: frozenset[Aspect]
) -> bool:
    """Whether an equal birth date or document makes up for names that are only somewhat alike."""
    has_birth_date = Aspect.BIRTH_DATE in agreements
    has_document = Aspect.DOCUMENT in agreements
    if not has_birth_date and not has_document:
        return False

    if match.first in (Likeness.DIFFERENT, Likeness.OTHER_INITIAL):
        return False
    if match.surname == Likeness.DIFFERENT:
        return match.first == Likeness.EQUAL and not may_be_swapped(match)
    if match.first == Likeness.RELATED:
        return has_birth_date and has_document
    if match.first == Likeness.MISSING:
        # A child with a surname alone may have been given a parent's passport.
        return has_birth_date
    if match.first == Likeness.SLIP:
        # Twins are called Lina and Lana, but seldom by two longer names that close.
        our_first, their_first = match.ours.given[0], match.theirs.given[0]
        is_long = max(len(our_first), len(their_first)) >= 5
        has_same_letters = sorted(our_first) == sorted(their_first)
        return is_long and (has_birth_date or has_same_letters)
    return True


def may_be_swapped(match: NameMatch) -> bool:
    """Twins entered as "Keller Anna" and "Keller Ben" look like one person with two surnames."""
    if not match.ours.is_order_known or not match.theirs.is_order_known:
        return True
    if match.ours.given[0] in COMMON_FIRST_NAMES:
        return False
    return not COMMON_FIRST_NAMES.isdisjoint(match.ours.surnames + match.theirs.surnames)


def find_contradictions(
    ours: Details, theirs: Details, match: NameMatch, relation: Relation
) -> frozenset[Aspect]:
    has_same_birth_and_name = are_born_together(ours, theirs) and match.first == Likeness.EQUAL
    contradicts = {
        Aspect.FIRST_NAME: match.first in ANOTHER_FIRST_NAME,
        Aspect.SURNAME: match.surname == Likeness.DIFFERENT,
        Aspect.MIDDLE_NAME: spelling.middle_names_differ(match.ours.given, match.theirs.given),
        Aspect.BIRTH_DATE: differ(ours.born, theirs.born),
        # With one first name and one birth date, it is the title that is wrong or left out.
        Aspect.SEX: differ(ours.sex, theirs.sex) and not has_same_birth_and_name,
        Aspect.GENERATION: match.ours.generation != match.theirs.generation
        and not has_same_birth_and_name,
        # A passport may be renewed between two stays, but hardly within one booking.
        Aspect.DOCUMENT: documents_differ(ours, theirs) and relation != Relation.ELSEWHERE,
    }
    return frozenset(aspect for aspect in contradicts if contradicts[aspect])


def needs_exact_name(
    ours: Details, theirs: Details, match: NameMatch, relation: Relation, is_excused: bool
) -> bool:
    """With different emails or documents, even a small difference in the names contradicts.

    Daniel Meier and Daniel Maier may have only a switchboard in common.
    """
    if relation == Relation.SAME_OBJECT:
        return False
    # A new surname comes with a new passport.
    if is_excused and match.first == Likeness.EQUAL:
        return False
    if match.surname == Likeness.SLIP and differ(ours.email, theirs.email):
        return not is_excused
    return relation == Relation.ELSEWHERE and documents_differ(ours, theirs)


def may_be_fellow_traveller(match: NameMatch, relation: Relation) -> bool:
    """In two rooms of one booking, a slip or an added first name is not close enough.

    A group may well have Jing Zhang and Jing Zheng, or Wei Wang and Wei Ling Wang.
    """
    if relation != Relation.OTHER_ROOM:
        return False
    if match.surname == Likeness.SLIP:
        return True
    fewer, more = sorted((match.ours.given, match.theirs.given), key=len)
    is_added = not all(spelling.is_initial(word) for word in more[len(fewer) :])
    return is_added and "".join(fewer) != "".join(more)


def is_same_bare_surname(
    ours: Details, theirs: Details, match: NameMatch, relation: Relation
) -> bool:
    """A surname alone fits itself, and a full name only where that entry was completed."""
    if match.first != Likeness.MISSING or match.surname != Likeness.EQUAL:
        return False
    if not match.ours.given and not match.theirs.given:
        return True
    return relation == Relation.SAME_OBJECT and not contacts_differ(ours, theirs)


def are_born_together(ours: Details, theirs: Details) -> bool:
    """The first of January does not count: many forms get it when the day is not known."""
    return are_equal(ours.born, theirs.born) and not ours.born.endswith("-01-01")


def are_within_a_year(ours: str, theirs: str) -> bool:
    if not differ(ours, theirs):
        return False
    return abs(date.fromisoformat(ours) - date.fromisoformat(theirs)).days <= 366


def contacts_differ(ours: Details, theirs: Details) -> bool:
    return differ(ours.email, theirs.email) or differ(ours.phone, theirs.phone)


def documents_differ(ours: Details, theirs: Details) -> bool:
    """A passport and an identity card do not differ: one person has both."""
    our_type = ours.document.partition(":")[0]
    their_type = theirs.document.partition(":")[0]
    return our_type == their_type and differ(ours.document, theirs.document)


def are_equal(ours: str, theirs: str) -> bool:
    return bool(ours) and ours == theirs


def differ(ours: str, theirs: str) -> bool:
    """A value that one of them lacks is no difference."""
    return bool(ours and theirs) and ours != theirs
