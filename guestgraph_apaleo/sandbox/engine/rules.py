"""A tenant's identifier rules: the relay domains that every tenant has, and its own."""

from collections.abc import Iterable
from dataclasses import dataclass

Identifier = tuple[str, str]

RELAY_DOMAINS = (
    "guest.booking.com",
    "mchat.booking.com",
    "guest.airbnbmail.com",
    "reply.airbnb.com",
    "expediapartnercentral.com",
    "guest.expediamail.com",
    "guest.agoda.com",
    "mail.agoda.com",
    "guest.trip.com",
)


@dataclass(frozen=True, slots=True)
class Rule:
    identifier_type: str
    match_kind: str
    value: str
    effect: str
    note: str | None = None
    # A built-in rule has no id and no time of creation.
    id: str | None = None
    created: float | None = None

    def covers(self, identifier: Identifier) -> bool:
        kind, value = identifier
        if self.match_kind == "EMAIL_DOMAIN":
            return kind == "EMAIL" and value.endswith(f"@{self.value}")
        return (kind, value) == (self.identifier_type, self.value)


BUILT_IN = tuple(
    Rule("EMAIL", "EMAIL_DOMAIN", domain, "MASKED_ALIAS", "built-in OTA relay domain")
    for domain in RELAY_DOMAINS
)


def effect_on(identifier: Identifier, rules: Iterable[Rule]) -> str | None:
    """The first rule that covers it decides."""
    for rule in rules:
        if rule.covers(identifier):
            return rule.effect
    return None
