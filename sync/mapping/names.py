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
    none null nil tba tbd tbc tbn unknown noname name names firstname lastname surname test dummy
    placeholder anonymized anonymised anonymous deleted removed redacted gdpr walkin
    companion accompanying additional primary adult child infant pax person visitor customer
    unbekannt anonym anonymisiert geloscht geloescht vorname nachname folgt keine keiner
    begleitung begleitperson mitreisender mitreisende erwachsener kunde
    inconnu inconnue anonyme anonymise anonymisee invite invitee client cliente accompagnant
    accompagnante aucun nom prenom enfant adulte
    sconosciuto sconosciuta anonimo anonima anonimizzato ospite accompagnatore nessuno nome cognome
    desconocido desconocida anonimizado huesped invitado invitada acompanante ninguno nombre
    apellido desconhecido hospede convidado acompanhante onbekend anoniem geanonimiseerd
    """.split()  # noqa: SIM905
)
# These are placeholders only where the name has nothing else: Guest and Na are real surnames.
OR_A_NAME = frozenset(
    "guest guests gast gaste gaeste hotel na nn no not walk in to be announced advised".split()  # noqa: SIM905
)
NO_FIRST_NAME = frozenset({"guest", "gast"})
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
    if all(word in OR_A_NAME or not word[1:].strip("x") for word in first + last):
        return ()
    first = [word for word in first if word not in NO_FIRST_NAME]
    if not (first and last):
        whole = first + last
        if len(whole) < 2 or whole[0] in PARTICLES:
            # With its title, since Mr and Mrs Keller are two people.
            return (Name("", (respelled("".join(typed[0] + typed[1])),)),)
        first, last = whole[:1], whole[1:]
    swapped = [name_of(some, first) for some in (last, *([word] for word in last[: len(last) - 1]))]
    return (name_of(first, last), *swapped)


def words(text: str) -> list[str]:
    plain = re.sub(r"['`]", "", anyascii(text[:200]).lower())
    return [word for word in re.findall(r"[a-z]+", plain) if word not in PLACEHOLDERS]


def name_of(first: list[str], last: list[str]) -> Name:
    generation = [word for word in last[1:] if word in GENERATIONS]
    last = [word for word in last if word not in generation] or last
    surnames = [word for word in last if word[1:] and word not in PARTICLES] or last
    given = [word for word in first if word[1:]] or first
    return Name(respelled("".join(given + generation)), tuple(map(respelled, surnames)))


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
