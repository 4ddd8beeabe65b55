"""How alike the whole names of two entries are, in whichever order and script."""

from typing import NamedTuple

from sync.people import spelling
from sync.people.details import Details
from sync.people.evidence import Evidence, Relation, evidence_needed
from sync.people.names import COMMON_FIRST_NAMES, Name
from sync.people.spelling import Likeness


class NameMatch(NamedTuple):
    first: Likeness
    surname: Likeness
    ours: Name
    theirs: Name

    @property
    def has_same_first_name(self) -> bool:
        """A middle name on one side does not count."""
        return self.first <= Likeness.ADDED

    @property
    def is_exact(self) -> bool:
        return self.has_same_first_name and self.surname == Likeness.EQUAL

    @property
    def is_close(self) -> bool:
        """Close enough with no birth date and no document."""
        needed = evidence_needed(self.first, self.surname, Relation.CONTACT)
        return bool(needed & (Evidence.NAME | Evidence.CONTACT))

    @property
    def distance(self) -> tuple[int, int]:
        return self.first, self.surname


def match_names(ours: Details, theirs: Details) -> NameMatch:
    """Tries the names as typed, and then with one of them the other way round."""
    our_name, their_name = ours.name, theirs.name
    # Transliteration makes different names equal, so it is only for names in two scripts.
    if ours.name_in_own_script and theirs.name_in_own_script:
        our_name, their_name = ours.name_in_own_script, theirs.name_in_own_script
    elif ours.name_in_own_script or theirs.name_in_own_script:
        our_name = spelling.in_one_romanisation(our_name)
        their_name = spelling.in_one_romanisation(their_name)

    as_typed = match_parts(our_name, their_name)
    if as_typed.is_close or not our_name.given or not their_name.given:
        return as_typed

    swaps = [
        match_parts(our_name.swapped(), their_name),
        match_parts(our_name, their_name.swapped()),
    ]
    for swapped in swaps:
        if swapped.is_close and swapped.surname not in spelling.SLIPS:
            # Thomas Martin and Martin Thomas, or Li Yang and Yang Li, are both names as they stand.
            words = our_name.given + our_name.surnames
            is_either = COMMON_FIRST_NAMES.issuperset(words) or all(
                map(spelling.is_syllable, words)
            )
            return swapped._replace(surname=Likeness.SLIP) if is_either else swapped
    # Swapped and mistyped as well is too much without a birth date or a document.
    slight = (Likeness.EQUAL, Likeness.ADDED, *spelling.SLIPS)
    for swapped in swaps:
        if swapped.first in slight and swapped.surname in slight:
            return swapped._replace(surname=Likeness.LOOSE)
    return as_typed


def match_parts(ours: Name, theirs: Name) -> NameMatch:
    first = spelling.compare_first_names(ours.given, theirs.given)
    surname = spelling.compare_surnames(ours.surnames, theirs.surnames)
    if first == Likeness.CUT_SHORT:
        shorter = min(ours, theirs, key=lambda name: len(name.given[0]))
        first = Likeness.INITIAL if shorter.may_be_cut_short else first
    # What stands in the surname's place may be a first name, where one letter makes a relative.
    if surname in spelling.SLIPS and not (ours.is_order_known or theirs.is_order_known):
        surname = Likeness.DIFFERENT
    if surname == Likeness.DIFFERENT and first <= Likeness.ADDED and may_be_swapped(ours, theirs):
        first = Likeness.DIFFERENT
    return NameMatch(first, surname, ours, theirs)


def may_be_swapped(ours: Name, theirs: Name) -> bool:
    """Twins entered as "Keller Anna" and "Keller Ben" look like one person with two surnames."""
    if not ours.is_order_known or not theirs.is_order_known:
        return True
    if ours.given[0] in COMMON_FIRST_NAMES:
        return False
    return not COMMON_FIRST_NAMES.isdisjoint(ours.surnames + theirs.surnames)
