"""Splits a name, as a desk or a channel typed it, into the parts that can be compared."""

import html
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from anyascii import anyascii

from sync.people.words import word_list, word_lists

MALE_TITLES = word_list("titles", "male")
FEMALE_TITLES = word_list("titles", "female")
TITLES = MALE_TITLES | FEMALE_TITLES | word_list("titles", "other")
DOTTED_TITLES = word_list("titles", "dotted")
PARTICLES = word_list("surnames", "particles")
COMMON_FIRST_NAMES = word_list("first_names", "common")
GENERATIONS = word_lists("generations")

LONGEST_FIELD = 200
# Airlines' systems write "JAMESMR". "MS" ends too many real names to be taken off like these.
GLUED_TITLE = re.compile(r"(.{3,}?)(mrs|mr|miss|mstr)")
DOTTED_WORD = re.compile(r"([^\W\d_]{2,})\.-?")
# "(2 Pax)" and "+1" count who comes along.
HEAD_COUNT = re.compile(r"(?i)\d+ ?(pax|pers(ons?|onen)?|adults?|erw|x)\b|\+ ?\d+|\bx ?\d+")
ORDINALS = {"2nd": "II", "3rd": "III", "4th": "IV"}
# After a first name, these spellings of a generation are names: Li Jun is no junior.
ALSO_FIRST_NAMES = ("jun", "sen", "pere", "neta", "v")
# These are no names wherever they stand, as in "Pratt Jr. MD" or "ifj. Péter".
ONLY_GENERATIONS = ("jr", "jnr", "sr", "snr", "ii", "iii", "ml", "ifj", "id")
# Latin and Greek accents, and the optional vowel signs of Hebrew and Arabic.
OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")

Words = tuple[str, ...]


@dataclass(frozen=True, repr=False, slots=True)
class Name:
    given: Words
    """The first name, then middle names. Empty for a bare surname."""
    surnames: Words
    generation: str = ""
    """Such as "junior". A number after the name tells namesakes apart too."""
    titles: Words = ()
    is_order_known: bool = True
    """False where "Anna Keller" or "Keller Anna" stood in one field."""
    may_be_cut_short: bool = False
    """Channels that shorten first names write in capitals."""

    def swapped(self) -> "Name":
        """A middle initial has a field of its own, so it was not swapped with the rest."""
        initials = tuple(word for word in self.given[1:] if len(word) == 1)
        words = tuple(word for word in self.given if word not in initials)
        return replace(self, given=self.surnames + initials, surnames=words or self.given)


@lru_cache(maxsize=4096)
def read_name(first_name: str, last_name: str, in_own_script: bool = False) -> Name:
    """("", "ORTON/JAMES MR") and ("Mr James", "Orton") give the same name."""
    split: Callable[[str], Words] = own_script_words if in_own_script else latin_words
    given_text, surname_text = separate_fields(without_notes(first_name), without_notes(last_name))
    numbers = re.findall(r"\b\d+\b", f"{given_text} {surname_text}")
    if given_text:
        given_text = without_leading_abbreviations(given_text)
    else:
        surname_text = without_leading_abbreviations(surname_text)

    # Hans-Peter is one first name, but J.-P. is two initials.
    given_text = re.sub(r"(?<=\w\w)-(?=\w\w)", "", given_text)
    given, given_titles = take_titles(unglue_title(split(given_text)))
    surnames, surname_titles = take_titles(split(surname_text))
    # The only surname is no title: there is a Lena Herr. But "Mrs", with no vowel, is no name.
    if given and not surnames and surname_titles and re.search("[aeiou]", surname_titles[-1]):
        surnames, surname_titles = surname_titles[-1:], surname_titles[:-1]
    given, given_generation = take_generation(given, but_not=ALSO_FIRST_NAMES)
    surnames, surname_generation = take_generation(surnames)
    generation = given_generation or surname_generation or " ".join(numbers)
    titles = given_titles + surname_titles

    if given and surnames:
        return Name(given, surnames, generation, titles, may_be_cut_short=given_text.isupper())

    words = given + surnames
    if len(words) < 2 or words[0] in PARTICLES:
        return Name((), words, generation, titles)
    words, glued_titles = take_titles(unglue_title(words))
    return Name(words[:1], words[1:], generation, titles + glued_titles, is_order_known=False)


def without_notes(typed: str) -> str:
    """ "Dr. med. D&#039;Angelo 3rd (2 Pax)" becomes "Dr. D'Angelo III ( )"."""
    text = HEAD_COUNT.sub(" ", html.unescape(typed[:LONGEST_FIELD]))
    text = re.sub(r"(?i)\b(2nd|3rd|4th)\b", lambda found: ORDINALS[found[0].lower()], text)
    text = re.sub(r"\bh\. ?c\.", " ", text)
    return DOTTED_WORD.sub(lambda word: " " if word[1].lower() in DOTTED_TITLES else word[0], text)


def without_leading_abbreviations(text: str) -> str:
    """ "Lic.iur. Ute" is Ute. With no name after it, "Chr." is all that tells him from "Th."."""
    leading = re.match(rf"(\s*{DOTTED_WORD.pattern})+(?=\s*[^\W\d_]{{2}})", text)
    if not leading or not COMMON_FIRST_NAMES.isdisjoint(latin_words(leading[0])):
        return text
    # Those that tell the sex or the generation stay for now.
    known = [word for word in latin_words(leading[0]) if word in TITLES or word in ONLY_GENERATIONS]
    return " ".join([*known, text[leading.end() :]])


def separate_fields(first_name: str, last_name: str) -> tuple[str, str]:
    """Finds the first name in a `lastName` such as "ORTON/JAMES" or "Orton, James"."""
    has_first_name = not set(latin_words(first_name)) <= TITLES
    parts = re.split(r"[/,]", last_name, maxsplit=1)
    if has_first_name or len(parts) == 1:
        return first_name, last_name
    return f"{first_name} {parts[1]}", parts[0]


@lru_cache(maxsize=4096)
def latin_words(text: str) -> Words:
    plain = anyascii(text[:LONGEST_FIELD]).lower()
    plain = re.sub(r"['`]", "", plain)
    return tuple(re.findall(r"[a-z]+", plain))


def own_script_words(text: str) -> Words:
    plain = unicodedata.normalize("NFKD", text[:LONGEST_FIELD]).casefold()
    plain = OPTIONAL_MARKS.sub("", plain)
    return tuple(re.findall(r"[^\s.,/()'-]+", plain))


def has_own_script(text: str) -> bool:
    """Whether it has a letter of another alphabet than the Latin."""
    if text.isascii():
        return False
    letters = [character for character in text if unicodedata.category(character) != "Lm"]
    return any(c.isalpha() and "LATIN" not in unicodedata.name(c, "") for c in letters)


def unglue_title(words: Words) -> Words:
    separate: list[str] = []
    for word in words:
        if glued := GLUED_TITLE.fullmatch(word):
            separate += glued.groups()
        elif word.endswith("ms") and word[:-2] in COMMON_FIRST_NAMES and word != "adams":
            separate += [word[:-2], "ms"]
        else:
            separate.append(word)
    return tuple(separate)


def take_titles(words: Words) -> tuple[Words, Words]:
    """The words without titles, and the titles."""
    others = tuple(word for word in words if word not in TITLES)
    titles = tuple(word for word in words if word in TITLES)
    return others, titles


def take_generation(words: Words, but_not: Words = ()) -> tuple[Words, str]:
    """The words without "Jr" or a closing "Filho", and the generation that it means."""
    for place, word in enumerate(words if len(words) > 1 else ()):
        is_closing = place == len(words) - 1 and word not in but_not
        for generation, spellings in GENERATIONS.items():
            if word in spellings and (is_closing or word in ONLY_GENERATIONS):
                return words[:place] + words[place + 1 :], generation
    return words, ""
