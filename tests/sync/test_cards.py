import pytest

from sync.mapping import cards


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("4111111111111111", "[card number]"),
        ("Visa 4111-1111-1111-1111 exp 08/41", "Visa [card number] exp 08/41"),
        ("4111 1111 1111 1111 08 41 123", "[card number] 08 41 123"),
        ("room 12, 3782 822463 10005", "room 12, [card number]"),
        ("4111111111111111123 or 41111111111111111227", "[card number] or [card number]"),
        ("5555.5555.5555.4444", "[card number]"),
        ("4 1 1 1 1 1 1 1\n1 1 1 1\N{NO-BREAK SPACE}1 1 1 1", "[card number]"),
        ("IBAN CH93 0076 2011 6238 5295 7", None),
        ("order 4111111111111112, phone +49 151 23456789", None),
    ],
)
def test_only_card_numbers_are_masked(typed, sent):
    assert cards.masked(typed) == (sent or typed)
