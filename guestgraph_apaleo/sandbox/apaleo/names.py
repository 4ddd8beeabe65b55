"""Everyday names, and the ways in which one person's name gets written."""

from random import Random

from anyascii import anyascii

from .words import word_list, word_lists

Name = tuple[str, str]

# Some are a letter apart, as relatives' names can be.
FIRST_NAMES = word_list("names", "first_names")
# Every first name of the sandbox is in one of these two.
WOMEN = word_list("names", "women")
MEN = word_list("names", "men")
NICKNAMES = word_lists("nicknames")
SURNAMES = word_list("names", "surnames")
SECOND_SURNAMES = word_list("names", "second_surnames")
SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "ß": "ss"})
# How often each is tried. One that leaves a name as it is gives way to another.
VARIANTS = {
    "case": 25,
    "accents": 20,
    "spelling": 20,
    "swapped": 10,
    "initial": 12,
    "second surname": 8,
    "typo": 8,
}


def vary(name: Name, dice: Random) -> tuple[str, Name]:
    """The kind of variant, and the name written that way."""
    while True:
        (kind,) = dice.choices(list(VARIANTS), list(VARIANTS.values()))
        written = variant(kind, name, dice)
        if written != name:
            return kind, written


def variant(kind: str, name: Name, dice: Random) -> Name:
    first, last = name
    match kind:
        case "case":
            upper = (first.upper(), last.upper())
            lower = (first.lower(), last.lower())
            return dice.choice([upper, lower, (first, last.upper())])
        case "accents":
            return anyascii(first), anyascii(last)
        case "spelling":
            return first.translate(SPELLED_OUT), last.translate(SPELLED_OUT)
        case "swapped":
            return last, first
        case "initial":
            return first[0] + dice.choice([".", ""]), last
        case "second surname":
            return first, last + dice.choice(" -") + dice.choice(SECOND_SURNAMES)
    return mistyped(name, dice)


def mistyped(name: Name, dice: Random) -> Name:
    first, last = name
    if dice.random() < 0.25:
        return _slip(first, dice), last
    return first, _slip(last, dice)


def _slip(word: str, dice: Random) -> str:
    """A letter dropped, doubled, mistyped or changing places with the next."""
    if len(word) < 5:
        return word

    position = dice.randrange(1, len(word) - 1)
    letter = word[position]
    following = word[position + 1]

    dropped = following
    doubled = letter * 2 + following
    wrong_letter = dice.choice("aeinrst") + following
    swapped = following + letter
    typed = dice.choice([dropped, doubled, wrong_letter, swapped])
    return word[:position] + typed + word[position + 2 :]
