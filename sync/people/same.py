"""Whether an entry is the person whom some other entries describe.

It is asked only where they share a contact, a booking or a circle. In doubt they are two people,
because a duplicate only splits a history, and a wrong merge shows one guest's stays to another.
"""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from rapidfuzz.distance import OSA

from sync.people.details import Details
from sync.people.evidence import Evidence, Relation, evidence_needed
from sync.people.name_match import NameMatch, match_names
from sync.people.spelling import Likeness, middle_names_differ


class Aspect(StrEnum):
    """What entries agree in, or why they count as two people. The most telling comes first."""

    FIRST_NAME = "FIRST_NAME"
    SURNAME = "SURNAME"
    BIRTH_DATE = "BIRTH_DATE"
    SEX = "SEX"
    MIDDLE_NAME = "MIDDLE_NAME"
    GENERATION = "GENERATION"
    DOCUMENT = "DOCUMENT"
    ADDRESS = "ADDRESS"
    EMAIL = "EMAIL"
    PHONE = "PHONE"
    TOO_VAGUE = "TOO_VAGUE"
    SAME_ROOM = "SAME_ROOM"
    MANY_SHARE_IT = "MANY_SHARE_IT"
    UNMERGED = "UNMERGED"
    SPENT = "SPENT"


@dataclass(frozen=True, slots=True)
class Verdict:
    difference: Aspect | None
    """None for the same person."""
    agreements: frozenset[Aspect] = frozenset()
    name_distance: tuple[int, int] = (Likeness.DIFFERENT, Likeness.DIFFERENT)

    @property
    def is_same(self) -> bool:
        return self.difference is None

    @property
    def is_contradicted(self) -> bool:
        """Entries that only say too little are not."""
        return self.difference not in (None, Aspect.TOO_VAGUE)

    @property
    def has_exact_name(self) -> bool:
        return self.name_distance == (Likeness.EQUAL, Likeness.EQUAL)

    @property
    def is_proven(self) -> bool:
        return Aspect.BIRTH_DATE in self.agreements or Aspect.DOCUMENT in self.agreements

    @property
    def distance(self) -> tuple[int, ...]:
        """Of several who fit, the lowest fits best. Relatives share contacts, so none counts."""
        details = (Aspect.BIRTH_DATE, Aspect.DOCUMENT, Aspect.MIDDLE_NAME)
        return *self.name_distance, *(aspect not in self.agreements for aspect in details)


# These first names fit more than one name, and so neither confirm nor contradict.
OPEN_FIRST_NAMES = (Likeness.NICKNAME, Likeness.INITIAL, Likeness.MISSING, Likeness.BOTH_MISSING)
OTHER_FIRST_NAMES = (
    Likeness.COMPOUND,
    Likeness.SLIP,
    Likeness.RISKY_SLIP,
    Likeness.LOOSE,
    Likeness.CUT_SHORT,
    Likeness.RELATED,
    Likeness.DIFFERENT,
)
OPEN_SURNAMES = (Likeness.ADDED, Likeness.INITIAL)


def compare(
    ours: Details, known: Mapping[Details, Relation], borrowed: Container[str] = ()
) -> Verdict:
    """One of the known names must fit by the table, and no other detail may contradict.

    A detail contradicts if the known entries have it, and none of them has ours. An email or
    phone that is `borrowed` from someone else does not.
    """
    matches = {theirs: match_names(ours, theirs) for theirs in known}
    # Where one has our first name, those with another are strangers who were merged in earlier.
    if any(match.has_same_first_name for match in matches.values()):
        matches = {
            theirs: match for theirs, match in matches.items() if match.first != Likeness.DIFFERENT
        }

    agreed, differing = compare_details(ours, matches, borrowed)
    evidence = Evidence.NAME
    if Aspect.EMAIL in agreed or not differing & {Aspect.EMAIL, Aspect.PHONE}:
        evidence |= Evidence.CONTACT
    if Aspect.BIRTH_DATE in agreed:
        evidence |= Evidence.BIRTH_DATE
    if Aspect.DOCUMENT in agreed:
        evidence |= Evidence.DOCUMENT

    fitting: list[NameMatch] = []
    unfitting: list[NameMatch] = []
    for theirs, match in matches.items():
        is_enough = evidence & evidence_needed(match.first, match.surname, known[theirs])
        (fitting if is_enough else unfitting).append(match)
    best = min(fitting or unfitting, key=lambda match: match.distance)
    if best.has_same_first_name:
        agreed.add(Aspect.FIRST_NAME)
    if best.surname == Likeness.EQUAL:
        agreed.add(Aspect.SURNAME)

    against = differing - {Aspect.EMAIL, Aspect.PHONE}
    if fitting:
        # Arno fits "A. Keller", but not the guest who is also known as Anna.
        if best.first in OPEN_FIRST_NAMES and any(m.first in OTHER_FIRST_NAMES for m in unfitting):
            against.add(Aspect.FIRST_NAME)
        if best.surname in OPEN_SURNAMES and any(m.surname >= Likeness.LOOSE for m in unfitting):
            against.add(Aspect.SURNAME)
    elif best.first in OTHER_FIRST_NAMES or best.first == Likeness.OTHER_INITIAL:
        against.add(Aspect.FIRST_NAME)
    elif best.surname != Likeness.EQUAL and best.surname not in OPEN_SURNAMES:
        against.add(Aspect.SURNAME)
    else:
        against.add(Aspect.TOO_VAGUE)

    # With one first name and one birth date, it is the title or suffix that is wrong or left out.
    is_born_as = {Aspect.FIRST_NAME, Aspect.BIRTH_DATE} <= agreed
    if is_born_as:
        against -= {Aspect.SEX, Aspect.GENERATION}

    # A passport may be renewed between two stays, but hardly within one booking.
    on_booking = [theirs for theirs in matches if known[theirs] >= Relation.BOOKER_AND_GUEST]
    if Aspect.DOCUMENT in against and not any(documents_differ(ours, one) for one in on_booking):
        against.remove(Aspect.DOCUMENT)
        # That takes the exact name, or twins with two passports would be one. A new surname does
        # come with a new passport.
        if not best.is_exact and not is_born_as:
            against.add(Aspect.SURNAME if best.has_same_first_name else Aspect.FIRST_NAME)

    for theirs, match in matches.items():
        is_retyped = known[theirs] == Relation.SAME_OBJECT and Evidence.CONTACT in evidence
        if against and match.first <= Likeness.HARMLESS_SLIP and match.is_close:
            against -= mistyped(ours, theirs, is_retyped and match.is_exact)

    difference = next((aspect for aspect in Aspect if aspect in against), None) if against else None
    return Verdict(difference, frozenset(agreed), best.distance)


def compare_details(
    ours: Details, matches: Mapping[Details, NameMatch], borrowed: Container[str]
) -> tuple[set[Aspect], set[Aspect]]:
    """What some entry has as we do, and what the entries have only otherwise."""
    agreed: set[Aspect] = set()
    differing: set[Aspect] = set()
    for theirs, match in matches.items():
        values = (
            (Aspect.BIRTH_DATE, ours.born, theirs.born),
            (Aspect.SEX, ours.sex, theirs.sex),
            (Aspect.EMAIL, ours.email, theirs.email),
            (Aspect.PHONE, ours.phone, theirs.phone),
            # "Paulo Teixeira" says that he is no "Filho", just as "Filho" says that he is.
            (Aspect.GENERATION, match.ours.generation or "-", match.theirs.generation or "-"),
        )
        for aspect, our_value, their_value in values:
            if not our_value or not their_value:
                continue
            if our_value == their_value:
                agreed.add(aspect)
            elif our_value not in borrowed and their_value not in borrowed:
                differing.add(aspect)

        if ours.document and ours.document == theirs.document:
            agreed.add(Aspect.DOCUMENT)
        elif documents_differ(ours, theirs):
            differing.add(Aspect.DOCUMENT)

        if len(match.ours.given) > 1 and len(match.theirs.given) > 1:
            is_other = middle_names_differ(match.ours.given, match.theirs.given)
            (differing if is_other else agreed).add(Aspect.MIDDLE_NAME)
    return agreed, differing - agreed


def mistyped(ours: Details, theirs: Details, is_retyped: bool) -> set[Aspect]:
    """Of two entries with one name, the details that differ only by a slip of the hand."""
    slips = set()
    if ours.born and theirs.born:
        # A son with his father's name and passport was not born within a year of him.
        days = abs(date.fromisoformat(ours.born) - date.fromisoformat(theirs.born)).days
        has_same_document = ours.document and ours.document == theirs.document
        if days <= 366 and (has_same_document or is_retyped):
            slips.add(Aspect.BIRTH_DATE)
        if is_retyped and OSA.distance(ours.born, theirs.born) == 1:
            slips.add(Aspect.BIRTH_DATE)
    if is_retyped and OSA.distance(ours.document, theirs.document) == 1:
        slips.add(Aspect.DOCUMENT)
    return slips


def documents_differ(ours: Details, theirs: Details) -> bool:
    """A passport and an identity card do not differ: one person has both."""
    if not ours.document or not theirs.document or ours.document == theirs.document:
        return False
    return ours.document.partition(":")[0] == theirs.document.partition(":")[0]


def is_someone_else(old: Details, new: Details) -> bool:
    """Whether a correction went to another name or birth date, and did not just mend a slip."""
    if old.born and new.born and old.born != new.born:
        return Aspect.BIRTH_DATE not in mistyped(old, new, is_retyped=True)
    return match_names(old, new).first == Likeness.DIFFERENT


def is_small_edit(old: Details, new: Details) -> bool:
    """Whether one thing was changed: the birth date, the title, the middle initial, or a letter or
    two of one name. Filling in what was empty changes nothing.
    """
    kept = ((old.email, new.email), (old.phone, new.phone), (old.document, new.document))
    if not old.is_named or any(before and before != now for before, now in kept):
        return False

    before, now = old.name_in_own_script or old.name, new.name_in_own_script or new.name
    changes = 0
    for old_words, new_words in (
        (before.given[:1], now.given[:1]),
        (before.surnames, now.surnames),
    ):
        old_name, new_name = "".join(old_words), "".join(new_words)
        letters = OSA.distance(old_name, new_name)
        # Of Li and Wu, two letters are the whole name.
        if letters > 2 or 2 * letters > max(len(old_name), len(new_name)):
            return False
        changes += letters > 0

    if middle_names_differ(before.given, now.given):
        changes += 1 if min(len(before.given[1]), len(now.given[1])) == 1 else 2
    if old.born and old.born != new.born:
        changes += 1
    # The title of a wrong name is wrong with it, which an equal birth date shows.
    if old.sex and new.sex and old.sex != new.sex and not (old.born and old.born == new.born):
        changes += 1
    return changes == 1 and before.generation == now.generation
