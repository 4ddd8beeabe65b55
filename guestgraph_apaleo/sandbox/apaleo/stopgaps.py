"""What a front desk types into a field that it has nothing for."""

PLACEHOLDER_NAMES = (
    *(("TBA", "TBA"), ("", "TBA"), ("", "t.b.a."), ("", "TBD"), ("Guest", "Guest"), ("", "GUEST")),
    *(("Guest", "2"), ("", "Gast"), ("", "Ospite"), ("", "Invité"), ("", "Huésped"), ("N.", "N.")),
    *(("", "Unknown"), ("", "Unbekannt"), ("", "Inconnu"), ("-", "-"), ("", ".")),
)
ANONYMISED_NAMES = ("Anonymized", "Anonymisiert", "Anonymisé")
ANONYMISED_EMAIL = "anonymized@hotel.example"
FILLER_EMAILS = (
    *("noemail@hotel.example", "noemail@noemail.example", "NoEmail@hotel.example"),
    *("no@email.example", "none@none.example", "keine@email.example", "x@x.example", "n/a"),
)
FILLER_PHONES = ("0000000000", "+41000000000", "+41 79 000 00 00", "+49 123456789", "123456", "-")
FILLER_BIRTH_DATE = "1900-01-01"
FILLER_DOCUMENTS = ("000000", "X", "XXXXXX", "123456789", "N/A", "0")

# These belong to nobody, and turn up in ordinary text.
COMMON = frozenset(
    value.casefold()
    for values in (
        *PLACEHOLDER_NAMES,
        [FILLER_BIRTH_DATE],
        *(ANONYMISED_NAMES, [ANONYMISED_EMAIL], FILLER_EMAILS, FILLER_PHONES, FILLER_DOCUMENTS),
    )
    for value in values
)
