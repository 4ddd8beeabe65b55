"""What is remembered of a person on one object, to know them there again after edits."""

from collections.abc import Sequence
from typing import NamedTuple

from sync.mapping.ledger import Request
from sync.mapping.likeness import Digests, Likeness
from sync.mapping.versions import Person


class Fit(NamedTuple):
    """Compares as how well an entry fits a portrait."""

    is_exact: bool = False
    by_name: bool = False
    contacts: int = 0
    is_whole_name: bool = False


class Portrait(NamedTuple):
    """Keyed digests only."""

    entry: str
    likeness: str
    """Empty for a placeholder name."""
    contacts: Sequence[str]

    @classmethod
    def of(cls, person: Person, digests: Digests) -> "Portrait":
        request = Request.of("", person, digests)
        likeness = str(request.claimant.likeness) if request.claimant else ""
        contacts = [digest for digest, one in request.contacts.items() if not one.is_filler]
        return cls(digests.of(repr(person.identity)), likeness, contacts)

    def fit(self, person: Person, digests: Digests) -> Fit:
        theirs, claimant = Portrait.of(person, digests), Request.of("", person, digests).claimant
        shared = len({*self.contacts} & {*theirs.contacts})
        if theirs.entry == self.entry:
            return Fit(True, True, shared, True)
        if not (claimant and self.likeness):
            return Fit(contacts=shared)
        known, given = Likeness.parse(self.likeness), claimant.likeness
        has_only_others = self.contacts and theirs.contacts and not shared
        if claimant.match(known) and (given == known or not has_only_others):
            return Fit(False, True, shared, given == known)
        # With a contact in common, a part of the name will do: Bob may have become Robert.
        words = [
            {d for word in (one.first, *one.surnames) for d in word[1:]} for one in (known, given)
        ]
        births = {known.traits[0], given.traits[0]}
        is_alike = words[0] & words[1] or (len(births) == 1 and all(births))
        return Fit(contacts=shared) if is_alike and len(births - {""}) < 2 else Fit()


def meant(
    erased: Portrait, companions: Sequence[Portrait], people: Sequence[Person], digests: Digests
) -> list[Person]:
    """The entries that are the erased person, rather than one who was on the object with them."""
    fits = []
    for person in people:
        fit = erased.fit(person, digests)
        is_named = Portrait.of(person, digests).likeness
        rivals = [one.fit(person, digests) for one in companions if is_named]
        if any(fit) and all(fit >= rival for rival in rivals):
            fits.append((fit, person, is_named))
    best = max((fit for fit, _, is_named in fits if is_named), default=Fit())
    # Beside a better fit, one who only shares a contact is a relative.
    return [person for fit, person, is_named in fits if fit.by_name or fit == best or not is_named]
