"""A home address, in so far as it tells two namesakes apart."""

import re
from typing import NamedTuple

from rapidfuzz import fuzz

from sync.mapping.documents import Document, trimmed
from sync.people.names import LONGEST_FIELD, latin_words
from sync.people.words import word_list

KINDS_OF_STREET = word_list("addresses", "kinds")
STREET_ENDING = re.compile(f"({'|'.join(word_list('addresses', 'endings'))})$")
# In percent. München and Muenchen are that alike, and Hamburg and Bamberg are not.
ALIKE = 85


class Home(NamedTuple):
    """Each part is empty if it was not given."""

    country: str
    postal_code: str
    city: str
    street: str
    numbers: tuple[str, ...]
    """Of the house, and perhaps of a flat."""

    def __repr__(self) -> str:
        return "Home(…)"

    def may_be(self, other: "Home") -> bool:
        if self.numbers and other.numbers and set(self.numbers).isdisjoint(other.numbers):
            return False
        if not are_alike(self.country, other.country) or not are_alike(self.street, other.street):
            return False
        # München is also Munich, so the city counts only without the codes.
        if self.postal_code and other.postal_code:
            return self.postal_code in other.postal_code or other.postal_code in self.postal_code
        return are_alike(self.city, other.city)


def read_home(address: Document) -> Home | None:
    line = trimmed(address.get("addressLine1"))[:LONGEST_FIELD]
    words = [word for word in latin_words(line) if len(word) > 1 and word not in KINDS_OF_STREET]
    home = Home(
        country=trimmed(address.get("countryCode")).upper(),
        postal_code=re.sub(r"\W", "", trimmed(address.get("postalCode"))).upper(),
        city=" ".join(latin_words(trimmed(address.get("city")))),
        street=" ".join(STREET_ENDING.sub("", word) for word in words).strip(),
        numbers=tuple(re.findall(r"\d+", line)),
    )
    return home if any(home) else None


def are_alike(ours: str, theirs: str) -> bool:
    """In any order of words, and with further words on one side."""
    return not ours or not theirs or fuzz.token_set_ratio(ours, theirs) >= ALIKE
