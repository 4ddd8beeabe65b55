"""Masks the card numbers in free text, and leaves other long numbers alone."""

import re
from collections.abc import Iterator

DIGIT_RUN = re.compile(r"\d+(?:[\W_]+\d+)*")
# The issuers' first digits with their lengths: Visa, Mastercard and Mir, American Express, Diners,
# JCB, then Maestro, Discover and UnionPay.
ISSUED = re.compile(
    r"4(\d{12}|\d{15}|\d{18})|(5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}(\d\d)?"
    r"|35\d{14,17}|(5[06-8]|6\d)\d{14,17}"
)
# A card of 16 digits, with its expiry and code.
LONGEST = 23
MASK = "[card number]"


def masked(text: str) -> str:
    return DIGIT_RUN.sub(mask_run, text)


def mask_run(run: re.Match[str]) -> str:
    """A run may hold more than the card, such as a room number before it and an expiry after."""
    text = run[0]
    pieces = []
    shown_from = 0
    for start, end in card_spans(run):
        # A card that overlaps the last one only extends its mask.
        if start >= shown_from:
            pieces += [text[shown_from:start], MASK]
        shown_from = max(shown_from, end)
    return "".join(pieces) + text[shown_from:]


def card_spans(run: re.Match[str]) -> Iterator[tuple[int, int]]:
    """Tries every sequence of the run's groups of digits."""
    groups = list(re.finditer(r"\d+", run[0]))
    follows_plus = run.string[: run.start()].endswith("+")
    for place, first in enumerate(groups):
        digits = ""
        for last in groups[place : place + LONGEST]:
            digits += last[0]
            if len(digits) > LONGEST:
                break
            # A German mobile number is as long as the shortest Visa number, and starts like one.
            if follows_plus and place == 0 and len(digits) < 15:
                continue
            if is_card(digits) or (len(last[0]) > 6 and is_card_with_suffix(digits)):
                yield first.start(), last.end()


def is_card_with_suffix(digits: str) -> bool:
    """A card that runs on into its code, its expiry, or both."""
    for suffix_length in (3, 4, 7):
        card = digits[:-suffix_length]
        if len(card) in (15, 16) and is_card(card):
            return True
    return False


def is_card(typed: str) -> bool:
    digits = [int(digit) for digit in typed]
    # Luhn's check: from the right, every second digit is doubled, and its two digits are added.
    checksum = sum(digits[::-2])
    for digit in digits[-2::-2]:
        checksum += sum(divmod(2 * digit, 10))
    in_ascii = "".join(map(str, digits))
    return checksum % 10 == 0 and ISSUED.fullmatch(in_ascii) is not None
