"""What a front desk types into a field that it has nothing for."""

from .words import LISTS, word_list

PLACEHOLDER_NAMES = [(first, last) for first, last in LISTS["stopgaps"]["placeholder_names"]]
ANONYMISED_NAMES = word_list("stopgaps", "anonymised_names")
ANONYMISED_EMAIL = "anonymized@hotel.example"
FILLER_EMAILS = word_list("stopgaps", "filler_emails")
FILLER_PHONES = word_list("stopgaps", "filler_phones")
FILLER_BIRTH_DATE = "1900-01-01"
FILLER_DOCUMENTS = word_list("stopgaps", "filler_documents")


def _common_values() -> frozenset[str]:
    values = [FILLER_BIRTH_DATE, ANONYMISED_EMAIL]
    for word_group in (ANONYMISED_NAMES, FILLER_EMAILS, FILLER_PHONES, FILLER_DOCUMENTS):
        values.extend(word_group)
    for name in PLACEHOLDER_NAMES:
        values.extend(name)
    return frozenset(value.casefold() for value in values)


# A leak search skips these: they belong to nobody, and turn up in ordinary text.
COMMON = _common_values()
