"""Masks the card numbers in free text, and leaves other long numbers alone."""

import re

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
    text, groups = run[0], list(re.finditer(r"\d+", run[0]))
    is_phone = run.string[: run.start()].endswith("+")
    spans: list[list[int]] = []
    for at, first in enumerate(groups):
        digits = ""
        for last in groups[at : at + LONGEST]:
            digits += last[0]
            if len(digits) > LONGEST:
                break
            # A German mobile number is as long as the shortest Visa number, and starts like one.
            is_run_together = len(last[0]) > 6 and any(
                is_card(digits[:-n]) for n in (3, 4, 7) if 15 <= len(digits) - n <= 16
            )
            if (is_card(digits) or is_run_together) and not (
                is_phone and at == 0 and len(digits) < 15
            ):
                if spans and first.start() < spans[-1][1]:
                    spans[-1][1] = max(spans[-1][1], last.end())
                else:
                    spans.append([first.start(), last.end()])
    ends = [0, *(edge for span in spans for edge in span), len(text)]
    return MASK.join(text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))


def is_card(typed: str) -> bool:
    digits = [int(digit) for digit in typed]
    luhn = sum(digits[::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return luhn % 10 == 0 and bool(ISSUED.fullmatch("".join(map(str, digits))))
