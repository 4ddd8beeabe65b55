"""Reads a person's name as a front desk types it, so that two spellings can be compared."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from anyascii import anyascii

# What stands in a name field until the name is known, or after it was removed.
PLACEHOLDERS = frozenset(
    """
    none null tba tbd tbc tbn unknown noname name names firstname lastname surname test dummy
    placeholder anonymized anonymised anonymous deleted removed redacted gdpr walkin
    companion accompanying additional primary adult infant pax visitor customer
    unbekannt anonym anonymisiert geloscht geloescht vorname nachname folgt keine keiner
    begleitung begleitperson mitreisender mitreisende erwachsener
    inconnu inconnue anonyme anonymise anonymisee invite invitee accompagnant
    accompagnante aucun nom prenom enfant adulte
    sconosciuto sconosciuta anonimo anonima anonimizzato ospite accompagnatore nessuno nome cognome
    desconocido desconocida anonimizado huesped invitado invitada acompanante ninguno nombre
    apellido desconhecido hospede convidado acompanhante onbekend anoniem geanonimiseerd
    """.split()  # noqa: SIM905
)
# These are real surnames too, and so placeholders only in place of a first name.
ROLES = frozenset(
    """
    guest guests gast gaste gaeste gaest gjest vieras gosc gost host vendeg misafir
    child kind baby person kunde client cliente room zimmer chambre crew driver fahrer group gruppe
    """.split()  # noqa: SIM905
)
# And these only where the name has nothing else.
OR_A_NAME = ROLES | frozenset("hotel na nn nil no not walk in to be announced advised".split())  # noqa: SIM905
MEN = frozenset({"mr", "herr", "monsieur", "signor"})
WOMEN = frozenset({"mrs", "ms", "miss", "frau", "mme", "mlle", "madame", "signora", "sra"})
TITLES = frozenset(
    """
    mr mrs ms miss mx dr prof herr frau mme mlle monsieur madame sig signor signora sra
    family familie famille famiglia familia fam
    """.split()  # noqa: SIM905
)
PARTICLES = frozenset("al da das de del della den der di do dos du el la le van von y".split())  # noqa: SIM905
GENERATIONS = frozenset({"jr", "sr", "jun", "sen", "junior", "senior", "ii", "iii"})
VOWELS = "aeiouy"


class Name(NamedTuple):
    """A word of one letter is an initial."""

    first: str
    """Empty for a bare surname, whose one word is all that was typed."""
    surnames: tuple[str, ...]


@lru_cache(maxsize=8192)
def readings(first_name: str, last_name: str) -> tuple[Name, ...]:
    """The name as typed, and then with its fields swapped. Nothing for a placeholder."""
    typed = words(first_name), words(last_name)
    first, last = ([word for word in field if word not in TITLES] for field in typed)
    # Whatever else "Guest 2, Keller" or "TBA, Siemens AG" has, it does not tell who is meant.
    is_numbered = re.search(r"\d", first_name + last_name)
    if is_numbered or PLACEHOLDERS & {*first, *last} or (first and {*first} <= ROLES):
        return ()
    if all(word in OR_A_NAME or not word[1:].strip("x") for word in first + last):
        return ()
    if not (first and last):
        whole = first + last
        if len(whole) < 2 or whole[0] in PARTICLES:
            # With its title, since Mr and Mrs Keller are two people.
            return (Name("", (respelled("".join(typed[0] + typed[1])),)),)
        first, last = whole[:1], whole[1:]
    swapped = [name_of(some, first) for some in (last, *([word] for word in last[: len(last) - 1]))]
    return (name_of(first, last), *swapped)


@lru_cache(maxsize=8192)
def traits(first_name: str, last_name: str) -> tuple[str, str, str]:
    """What a reading drops, though it tells two people apart where both entries have it: middle
    initials, Mr or Mrs, and Chinese characters, many of which sound the same.
    """
    first = words(first_name)
    given, typed = [word for word in first if word not in TITLES], {*first, *words(last_name)}
    middle = [word for word in given[1:] if len(word) == 1]
    title = "m" * bool(typed & MEN) + "f" * bool(typed & WOMEN)
    characters = sorted(re.findall(r"[\u3400-\u9fff]", first_name + last_name))
    return "".join(middle), title, "".join(characters)


@lru_cache(maxsize=8192)
def words(text: str) -> tuple[str, ...]:
    plain = re.sub(r"['`]", "", anyascii(text[:200]).lower())
    return tuple(re.findall(r"[a-z]+", plain))


def name_of(first: list[str], last: list[str]) -> Name:
    generation = [word for word in last[1:] if word in GENERATIONS]
    last = [word for word in last if word not in generation] or last
    surnames = [word for word in last if word[1:] and word not in PARTICLES] or last
    given = [word for word in first if word[1:]] or first
    return Name(respelled("".join(given + generation)), tuple(map(respelled, surnames)))


@lru_cache(maxsize=8192)
def respelled(word: str) -> str:
    """Müller has become Muller already. This makes Mueller the same, and Haavard Havard."""
    return re.sub(r"(?<=[aou])e(?=.)|(?<=a)a", "", word)


def typos(word: str, is_first_name: bool) -> Iterator[str]:
    """What the word may have been before one slip of the finger.

    Relatives' first names are often one letter apart (Mario and Maria, Anna and Hanna), and a
    first name may stand in the surname's field. So no slip changes the first letter or a final
    vowel, and few change a first name.
    """
    for other in one_edit_from(word):
        shorter = min(len(word), len(other))
        if is_first_name:
            same_letters = set(word) == set(other)
            if word[-3:] == other[-3:] and shorter >= (5 if same_letters else 8):
                yield other
        elif shorter >= 4 and (word[-1] == other[-1] or not {word[-1], other[-1]} & set(VOWELS)):
            yield other


def one_edit_from(word: str) -> Iterator[str]:
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]
