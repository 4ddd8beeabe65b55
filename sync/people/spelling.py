"""How alike two first names, or two surnames, are."""

import re
from dataclasses import replace
from enum import IntEnum, auto
from functools import cache, lru_cache

from nicknames import NickNamer
from rapidfuzz.distance import OSA

from sync.people.names import COMMON_FIRST_NAMES, PARTICLES, Name, Words
from sync.people.words import word_list, word_lists

VOWELS = "aeiouy"
LEADING_NAMES = word_list("first_names", "leading")
# As in Chinese, Korean and Vietnamese names: Jun, Xiao, Hyun, Thanh.
SYLLABLE = re.compile(r"[^aeiouy]{0,3}[aeiouy]+(n|ng|nh|m|c|ch|k|t)?")
KOREAN_SYLLABLES = ("chae", "dae", "hae", "jae", "sae", "tae")
# These make Jiřina of Jiří, and Bernadette of Bernad.
FEMININE_ENDINGS = ("ina", "ine", "ana", "etta", "ette", "ella", "elle", "ka", "ia")
# What the usual ways to write Cyrillic or Greek in Latin letters differ in, in this order.
ROMANISATIONS = (("[yj]", "i"), ("ii+", "i"), ("ie", "e"), ("ks", "x"), ("kh", "h"), ("dr$", "der"))


class Likeness(IntEnum):
    """The nearest comes first."""

    EQUAL = auto()
    ADDED = auto()
    """Peter and Peter Hans, or Keller and Keller-Roth."""
    HARMLESS_SLIP = auto()
    """Jonh for John: nobody has the other spelling as a name."""
    NICKNAME = auto()
    INITIAL = auto()
    COMPOUND = auto()
    """José and José Luis: the added word makes another name."""
    SLIP = auto()
    """One letter differs, as it may between two names."""
    RISKY_SLIP = auto()
    """One letter differs where it does between twins: Lina and Lana, Kristian and Kristina."""
    LOOSE = auto()
    """Two letters differ."""
    CUT_SHORT = auto()
    """Alej for Alejandra."""
    RELATED = auto()
    """Sandra for Alexandra: a short form that is also a name of its own."""
    BOTH_MISSING = auto()
    MISSING = auto()
    OTHER_INITIAL = auto()
    DIFFERENT = auto()


SLIPS = (Likeness.HARMLESS_SLIP, Likeness.SLIP, Likeness.RISKY_SLIP)


def compare_first_names(ours: Words, theirs: Words) -> Likeness:
    """Middle names are left to `middle_names_differ`."""
    if not ours or not theirs:
        return Likeness.MISSING if ours or theirs else Likeness.BOTH_MISSING

    our_first, their_first = ours[0], theirs[0]
    if is_initial(our_first) or is_initial(their_first):
        return Likeness.INITIAL if our_first[0] == their_first[0] else Likeness.OTHER_INITIAL
    if respell_first_name("".join(ours)) == respell_first_name("".join(theirs)):
        return Likeness.EQUAL

    likeness = compare_first_words(our_first, their_first)
    # A stray space may have cut a mistyped name in two.
    is_cut_in_two = likeness == Likeness.DIFFERENT and len(ours) != len(theirs)
    if is_cut_in_two and compare_first_words("".join(ours), "".join(theirs)) in SLIPS:
        return Likeness.SLIP

    fewer, more = sorted((ours, theirs), key=len)
    if likeness != Likeness.EQUAL or all(map(is_initial, more[len(fewer) :])):
        return likeness
    return Likeness.COMPOUND if leads_a_compound(fewer[-1]) else Likeness.ADDED


def leads_a_compound(word: str) -> bool:
    return word in LEADING_NAMES or is_syllable(word)


def is_syllable(word: str) -> bool:
    # Lea and Sean look like one syllable too, but what follows them is a middle name.
    return len(word) > 1 and word not in COMMON_FIRST_NAMES and bool(SYLLABLE.fullmatch(word))


@lru_cache(maxsize=4096)
def compare_first_words(ours: str, theirs: str) -> Likeness:
    if respell_first_name(ours) == respell_first_name(theirs):
        return Likeness.EQUAL
    # In Arabic, Hebrew or Chinese, one character is enough to make another name.
    if not (ours + theirs).isascii():
        return Likeness.DIFFERENT
    shorter, longer = sorted((ours, theirs), key=len)
    # In Yanan and Yannan, the second n begins another syllable.
    may_be_two_syllables = "nn" in longer and COMMON_FIRST_NAMES.isdisjoint((ours, theirs))
    if undouble(ours) == undouble(theirs) and not may_be_two_syllables:
        return Likeness.HARMLESS_SLIP

    if is_nickname(ours, theirs) or is_nickname(theirs, ours):
        return Likeness.NICKNAME
    if shorter in COMMON_FIRST_NAMES:
        is_short_form = shorter in longer or (shorter, longer) in listed_nicknames()
        if is_short_form and len(longer) - len(shorter) >= 3:
            return Likeness.RELATED
        if longer in COMMON_FIRST_NAMES:
            return Likeness.DIFFERENT
    elif longer.startswith(shorter) and 3 <= len(shorter) <= len(longer) - 2:
        is_feminine = longer.removeprefix(shorter) in FEMININE_ENDINGS
        is_feminine |= longer.removeprefix(shorter[:-1]) in FEMININE_ENDINGS
        return Likeness.RELATED if is_feminine or leads_a_compound(shorter) else Likeness.CUT_SHORT
    if differ_like_relatives(ours, theirs):
        return Likeness.DIFFERENT

    distance = OSA.distance(ours, theirs)
    if distance == 1 and len(longer) >= 4:
        is_transposed = sorted(ours) == sorted(theirs)
        if is_transposed and ours.endswith("a") == theirs.endswith("a"):
            return Likeness.HARMLESS_SLIP
        return Likeness.RISKY_SLIP if is_transposed or len(longer) < 5 else Likeness.SLIP
    if distance == 2 and len(shorter) >= 6 and ours[-1] == theirs[-1]:
        return Likeness.LOOSE
    return Likeness.DIFFERENT


def middle_names_differ(ours: Words, theirs: Words) -> bool:
    """Whether both have middle names or initials, and these do not agree."""
    if respell("".join(ours)) == respell("".join(theirs)):
        return False
    fewer, more = sorted((ours[1:], theirs[1:]), key=len)
    return not all(any(is_word_or_initial(word, other) for other in more) for word in fewer)


def is_word_or_initial(ours: str, theirs: str) -> bool:
    if is_initial(ours) or is_initial(theirs):
        return ours[0] == theirs[0]
    return compare_first_words(ours, theirs) in (Likeness.EQUAL, Likeness.HARMLESS_SLIP)


def compare_surnames(ours: Words, theirs: Words) -> Likeness:
    if respell("".join(ours)) == respell("".join(theirs)):
        return Likeness.EQUAL

    fewer, more = sorted((main_words(ours), main_words(theirs)), key=len)
    if not fewer:
        return Likeness.MISSING

    # Each word of the shorter surname is held against the nearest word of the longer.
    likenesses = [min(compare_surname_words(word, other) for other in more) for word in fewer]
    differing = [likeness for likeness in likenesses if likeness != Likeness.EQUAL]
    if not differing and len(fewer) != len(more):
        return Likeness.ADDED
    if not differing:
        # García López and López García are two families.
        is_in_order = respell(fewer[0]) == respell(more[0])
        return Likeness.EQUAL if is_in_order else Likeness.LOOSE
    if len(differing) == 1 and differing != [Likeness.DIFFERENT]:
        return differing[0]
    if len(ours) != len(theirs):
        return compare_surname_words("".join(ours), "".join(theirs))
    return Likeness.DIFFERENT


@lru_cache(maxsize=4096)
def compare_surname_words(ours: str, theirs: str) -> Likeness:
    if respell(ours) == respell(theirs):
        return Likeness.EQUAL
    if is_initial(ours) or is_initial(theirs):
        return Likeness.INITIAL if ours[0] == theirs[0] else Likeness.DIFFERENT
    if not (ours + theirs).isascii():
        return Likeness.DIFFERENT
    # Both entries may have their first name in the surname's field.
    if ours in COMMON_FIRST_NAMES and theirs in COMMON_FIRST_NAMES:
        return Likeness.DIFFERENT

    distance = min(OSA.distance(ours, theirs), OSA.distance(respell(ours), respell(theirs)))
    shortest = min(len(ours), len(theirs))
    if distance == 1 and shortest >= 4 and not differ_like_relatives(ours, theirs):
        # Zhang and Zheng are two families, and so are Andersen and Anderson.
        is_harmless = sorted(ours) == sorted(theirs) or undouble(ours) == undouble(theirs)
        return Likeness.HARMLESS_SLIP if is_harmless else Likeness.SLIP
    if distance <= 2 and shortest >= 4:
        return Likeness.LOOSE
    return Likeness.DIFFERENT


def main_words(surnames: Words) -> Words:
    """Without "van" or "de", unless there is nothing else."""
    return tuple(word for word in surnames if word not in PARTICLES) or surnames


def differ_like_relatives(ours: str, theirs: str) -> bool:
    """Anna and Hanna, Mario and Maria, or Jan and Jana."""
    if ours[0] != theirs[0]:
        return True
    if sorted(ours) == sorted(theirs):
        return False
    return ours[-1] != theirs[-1] and ours.rstrip(VOWELS) == theirs.rstrip(VOWELS)


def is_initial(word: str) -> bool:
    """A single Chinese character has no case, and is a whole name."""
    return len(word) == 1 and word.islower()


@lru_cache(maxsize=4096)
def respell(word: str) -> str:
    """Müller is "muller" already. This makes "mueller" the same, but leaves "michael" alone."""
    # In Xue, Yue and Que, the e is no umlaut's.
    return re.sub(r"(?<=[ou])(?<![xyq]u)e(?=.)|(?<=a)e(?!l?$)|(?<=a)a", "", word)


def respell_first_name(word: str) -> str:
    """Nor is it in a Korean name such as Jae-min."""
    return word if word.startswith(KOREAN_SYLLABLES) else respell(word)


def in_one_romanisation(name: Name) -> Name:
    """Makes Dmitriy, Dmitry and Dmitrii the same."""
    given = tuple(map(romanise, name.given))
    surnames = tuple(map(romanise, name.surnames))
    return replace(name, given=given, surnames=surnames)


def romanise(word: str) -> str:
    for pattern, replacement in ROMANISATIONS:
        word = re.sub(pattern, replacement, word)
    return word


def undouble(word: str) -> str:
    """Leaves the ending that makes Renee of Rene, and Michelle of Michele."""
    return re.sub(r"(.)\1+(?!e?$)", r"\1", word)


def is_nickname(short: str, name: str) -> bool:
    return short not in COMMON_FIRST_NAMES and (short, name) in listed_nicknames()


@cache
def listed_nicknames() -> frozenset[tuple[str, str]]:
    """The package is generous, and has Bill for Robert. It counts where the two look alike."""
    pairs = set()
    for name, nicknames in NickNamer().nickname_lookup.items():
        for nickname in nicknames:
            is_from_within = nickname[:3] in name[1:]
            if is_from_within or not differ_like_relatives(nickname, name):
                pairs.add((nickname, name))

    for name, listed in word_lists("nicknames").items():
        for nickname in listed:
            pairs.add((nickname, name))
    return frozenset(pairs)
