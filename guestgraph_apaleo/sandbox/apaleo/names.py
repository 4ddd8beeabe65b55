"""Everyday names, and the ways in which one person's name gets written."""

from random import Random

from anyascii import anyascii

Name = tuple[str, str]

# Some are a letter apart, as relatives' names can be.
FIRST_NAMES = (
    *("Anna", "Andreas", "Daniel", "Daniela", "Maria", "Mario", "Jan", "Jana", "Peter", "Petra"),
    *("Jürg", "Jörg", "Björn", "Zoë", "René", "Chloé", "José", "François", "Hans-Peter", "Lea"),
    *("Marie-Claire", "Thomas", "Sabine", "Luca", "Giulia", "Sophie", "Michael", "Katharina"),
    *("Stefan", "Nicole", "Wei", "Fatima", "Mehmet", "Olga", "Emma", "Noah", "Søren", "Ana Lucía"),
)
# Every first name of the sandbox is in one of these two.
WOMEN = (
    *("Anna", "Daniela", "Maria", "Jana", "Petra", "Zoë", "Chloé", "Lea", "Marie-Claire", "Sabine"),
    *("Giulia", "Sophie", "Katharina", "Nicole", "Fatima", "Olga", "Emma", "Ana Lucía", "Annelies"),
    *("Cosmina", "Eilidh", "Fiorenza", "Ildikó", "Katrijn", "Małgorzata", "Noémie", "Priyanka"),
    *("Rosalía", "Seraina", "Ursina", "Yasemin", "Elizabeth", "Margaret", "Jennifer", "Susan"),
    *("Rebecca", "Alexandra", "Victoria", "Christine", "Barbara", "Laura", "Sarah", "Claudia"),
    *("Julia", "Elena", "Ingrid", "Camille", "Alejandra", "Yuki", "Amira", "Patricia", "Monika"),
)
MEN = (
    *("Andreas", "Daniel", "Mario", "Jan", "Peter", "Jürg", "Jörg", "Björn", "René", "José", "Wei"),
    *("François", "Hans-Peter", "Thomas", "Luca", "Michael", "Stefan", "Mehmet", "Noah", "Søren"),
    *("Bastien", "Dragomir", "Gaudenz", "Håvard", "Joaquín", "Ludovic", "Oluwaseun", "Quirin"),
    *("Thibault", "Vincenzo", "Wojciech", "Robert", "William", "James", "Richard", "Christopher"),
    *("Edward", "Anthony", "David", "John", "Alexander", "Matthew", "Martin", "Markus", "Paul"),
    *("Giuseppe", "Francisco", "Johannes", "Pierre", "Ahmed", "Hiroshi", "Christian"),
)
NICKNAMES = {
    "Alexander": ("Alex",),
    "Alexandra": ("Alex", "Sandra"),
    "Andreas": ("Andi",),
    "Anthony": ("Tony",),
    "Christine": ("Chris", "Tina"),
    "Christopher": ("Chris",),
    "Daniel": ("Dan", "Danny"),
    "David": ("Dave",),
    "Edward": ("Ed", "Ted"),
    "Elizabeth": ("Liz", "Beth"),
    "Francisco": ("Paco",),
    "Giuseppe": ("Beppe",),
    "James": ("Jim", "Jamie"),
    "Jennifer": ("Jen", "Jenny"),
    "Johannes": ("Hans",),
    "Katharina": ("Kathi",),
    "Margaret": ("Maggie", "Peggy"),
    "Matthew": ("Matt",),
    "Michael": ("Mike",),
    "Patricia": ("Pat",),
    "Peter": ("Pete",),
    "Rebecca": ("Becky",),
    "Richard": ("Rick",),
    "Robert": ("Bob", "Rob"),
    "Susan": ("Sue",),
    "Thomas": ("Tom",),
    "Victoria": ("Vicky",),
    "William": ("Bill", "Will"),
}
SURNAMES = (
    *("Müller", "Schäfer", "Krüger", "Böhm", "Weiß", "Jäger", "Meier", "Schmid", "Huber", "Rossi"),
    *("García", "Fernández", "Lefèvre", "Dubois", "Nowak", "Dvořák", "Öztürk", "O'Brien", "Li"),
    *("van der Berg", "De Luca", "Sørensen", "Nguyen", "Bianchi"),
)
SECOND_SURNAMES = ("López", "Brunner", "Moreau", "Ferreira", "Zürcher", "Conti")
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
        if (written := variant(kind, name, dice)) != name:
            return kind, written


def variant(kind: str, name: Name, dice: Random) -> Name:
    first, last = name
    match kind:
        case "case":
            upper, lower = (first.upper(), last.upper()), (first.lower(), last.lower())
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
    return (_slip(first, dice), last) if dice.random() < 0.25 else (first, _slip(last, dice))


def _slip(word: str, dice: Random) -> str:
    """A letter dropped, doubled, mistyped or changing places with the next."""
    if len(word) < 5:
        return word
    at = dice.randrange(1, len(word) - 1)
    this, following = word[at], word[at + 1]
    slips = ("", this * 2, dice.choice("aeinrst"))
    typed = dice.choice([*(slip + following for slip in slips), following + this])
    return word[:at] + typed + word[at + 2 :]
