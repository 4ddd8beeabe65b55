"""A home address, in so far as it tells two namesakes apart."""

import re
from typing import NamedTuple

from rapidfuzz import fuzz

from sync.mapping.documents import Document, trimmed
from sync.people.names import LONGEST_FIELD, latin_words

# Percent of the shorter spelling that must be in the longer, as "Hauptstr." is in "Hauptstrasse".
ALIKE = 75


class Home(NamedTuple):
    """Each part is empty if it was not given."""

    postal_code: str
    city: str
    street: str
    number: str

    def __repr__(self) -> str:
        return "Home(…)"

    def may_be(self, other: "Home") -> bool:
        if self.number and other.number and self.number != other.number:
            return False
        if not are_alike(self.street, other.street):
            return False
        # München is also Munich, so the city counts only without the codes.
        if self.postal_code and other.postal_code:
            return self.postal_code in other.postal_code or other.postal_code in self.postal_code
        return are_alike(self.city, other.city)


def read_home(address: Document) -> Home | None:
    line = trimmed(address.get("addressLine1"))[:LONGEST_FIELD]
    number = re.search(r"\d+", line)
    home = Home(
        postal_code=re.sub(r"\W", "", trimmed(address.get("postalCode"))).upper(),
        city="".join(latin_words(trimmed(address.get("city")))),
        street="".join(word for word in latin_words(line) if len(word) > 1),
        number=number[0] if number else "",
    )
    return home if any(home) else None


def are_alike(ours: str, theirs: str) -> bool:
    return not ours or not theirs or fuzz.partial_ratio(ours, theirs) >= ALIKE
