"""Recognises what a desk types when it has no name, such as "TBA" or "Guest 2"."""

import re
from functools import lru_cache

from sync.mapping.versions import Slot, Version
from sync.people.names import TITLES, latin_words, read_name, without_notes
from sync.people.words import word_list

ALWAYS = word_list("placeholders", "always")
AS_FIRST_NAME = word_list("placeholders", "as_first_name")
ON_THEIR_OWN = word_list("placeholders", "on_their_own") | AS_FIRST_NAME


@lru_cache(maxsize=4096)
def is_placeholder(first_name: str, last_name: str) -> bool:
    first_name, last_name = without_notes(first_name), without_notes(last_name)
    name = read_name(first_name, last_name)
    titles = TITLES.difference(name.surnames)
    all_words = {*latin_words(first_name), *latin_words(last_name)} - titles
    if all_words & ALWAYS:
        return True

    given = set(name.given)
    if (given and given <= AS_FIRST_NAME) or name.given == ("n", "n"):
        return True
    # A digit alone makes no placeholder, but "Keller 2" and "Anna Keller Kind 1" count people off.
    is_numbered = re.search(r"\b\d+\b", f"{first_name} {last_name}")
    if is_numbered and (not given or not name.is_order_known or all_words & AS_FIRST_NAME):
        return True
    # A single letter is no name, and nor is "xxx".
    return all(word in ON_THEIR_OWN or not word[1:].strip("x") for word in all_words)


def placeholder_slots(version: Version) -> set[Slot]:
    slots = set()
    for person in version.people:
        if is_placeholder(person.identity.first_name, person.identity.last_name):
            slots.add(person.slot)
    return slots
