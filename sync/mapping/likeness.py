"""What is remembered of a person, as keyed digests, and whether another entry is that person."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import NamedTuple, Self

from sync.mapping import names
from sync.mapping.names import Name
from sync.mapping.versions import Identity

Word = tuple[str, ...]
"""The digest of its initial, then one for each spelling that was seen."""


class Digests:
    """Without the secret, a digest cannot be tested against a guess."""

    def __init__(self, secret: str) -> None:
        # Not HMAC, which would reduce a long secret to its SHA-256, and the database holds that.
        key = blake2b(secret.encode(), person=b"contact digests").digest()
        self.keyed = blake2b(key=key, digest_size=16)
        self.word = lru_cache(maxsize=1024)(self.as_word)

    def of(self, text: str) -> str:
        digest = self.keyed.copy()
        digest.update(text.encode())
        return digest.hexdigest()

    def short(self, text: str) -> str:
        """Enough to tell apart the few people who share one contact."""
        return self.of(text)[:12]

    def as_word(self, text: str) -> Word:
        initial = self.short(text[:1])
        return (initial, self.short(text)) if len(text) != 1 else (initial,)


digests_under = lru_cache(maxsize=8)(Digests)


class Likeness(NamedTuple):
    traits: tuple[str, ...]
    """The birth date, then those of the name. Each is empty if it is not known."""
    first: Word
    surnames: tuple[Word, ...]

    def __str__(self) -> str:
        return " ".join(map(",".join, (self.traits, self.first, *self.surnames)))

    @classmethod
    def parse(cls, text: str) -> Self:
        traits, first, *surnames = (tuple(word.split(",")) for word in text.split(" "))
        return cls(traits, first, tuple(surnames))

    def resembles(self, other: "Likeness") -> bool:
        """Whether an entry with only an initial, or with no birth date, could be either."""
        ours, theirs = ({d for word in one.surnames for d in word[1:]} for one in (self, other))
        return self.first[0] == other.first[0] and bool(ours & theirs)


class Match(NamedTuple):
    likeness: Likeness
    """With what the entry added, such as the first name behind an initial."""
    unconfirmed: frozenset[str]
    """The digests of what is known of the person and missing from the entry."""


@dataclass(frozen=True, repr=False)
class Claimant:
    """A named person on an object."""

    readings: tuple[Name, ...]
    traits: tuple[str, ...]
    digests: Digests
    matches: dict[Likeness, Match | None] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, identity: Identity, digests: Digests) -> Self | None:
        """None for a placeholder name."""
        readings = names.readings(identity.first_name, identity.last_name)
        # An earlier date, such as 1900-01-01, stands for an unknown one.
        born = identity.birthdate[:10] if identity.birthdate > "1901" else ""
        given = (born, *names.traits(identity.first_name, identity.last_name))
        traits = tuple(text and digests.short(f"trait {text}") for text in given)
        return cls(readings, traits, digests) if readings else None

    @cached_property
    def likeness(self) -> Likeness:
        name, word = self.readings[0], self.digests.word
        return Likeness(self.traits, word(name.first), tuple(map(word, name.surnames)))

    def contradicts(self, known: Likeness) -> bool:
        return any(a and b and a != b for a, b in zip(self.traits, known.traits, strict=True))

    def match(self, known: Likeness) -> Match | None:
        name = self.readings[0]
        if known == self.likeness and min(map(len, (name.first, *name.surnames))) > 1:
            return Match(known, frozenset())
        if self.contradicts(known):
            return None
        if known not in self.matches:
            found = filter(None, (self.match_as(name, known) for name in self.readings))
            self.matches[known] = next(found, None)
        return self.matches[known]

    def match_as(self, name: Name, known: Likeness) -> Match | None:
        if not self.fits(name.first, known.first, may_slip=True, is_first_name=True):
            return None
        # A slip in the surname passes only beside a whole first name on both sides.
        may_slip = len(name.first) > 1 and len(known.first) > 1
        pairs = {
            word: text
            for text in name.surnames
            for word in known.surnames
            # Nothing backs up a bare surname, so it has to be exact.
            if (self.fits(text, word, may_slip) if name.first else self.digests.word(text) == word)
        }
        if min(len(pairs), len({*pairs.values()})) < min(
            len({*name.surnames}), len({*known.surnames})
        ):
            return None
        compared = [(known.first, name.first), *pairs.items()]
        if all(len(word) == 1 or len(text) == 1 for word, text in compared):
            return None
        added = [self.digests.word(text) for text in name.surnames if text not in pairs.values()]
        surnames = [
            self.learn(word, pairs[word]) if word in pairs else word for word in known.surnames
        ]
        unconfirmed = [word for word, text in compared if len(text) == 1]
        unconfirmed += [word for word in known.surnames if word not in pairs]
        traits = tuple(old or new for old, new in zip(known.traits, self.traits, strict=True))
        return Match(
            Likeness(traits, self.learn(known.first, name.first), (*surnames, *added)),
            frozenset(
                {d for word in unconfirmed for d in word[1:]} | {*traits} - {*self.traits, ""}
            ),
        )

    def fits(self, text: str, known: Word, may_slip: bool, is_first_name: bool = False) -> bool:
        initial, *spelling = self.digests.word(text)
        if initial != known[0]:
            return False
        if not (spelling and known[1:]) or spelling[0] in known:
            return True
        slips = names.typos(text, is_first_name) if may_slip else ()
        return any(self.digests.short(one) in known for one in slips)

    def learn(self, known: Word, text: str) -> Word:
        return tuple(dict.fromkeys(known + self.digests.word(text)))
