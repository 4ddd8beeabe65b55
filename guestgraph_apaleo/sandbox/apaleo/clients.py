"""Apaleo's API clients: what each may read, and how fast."""

import secrets
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

from ..messages import Refusal

AREAS = frozenset({"account", "properties", "reservations", "subscriptions"})


@dataclass(eq=False)
class Client:
    account_code: str
    forbidden: Collection[str] = ()
    personal_data: bool = True
    properties: Collection[str] | None = None
    id: str = field(default_factory=lambda: f"SANDBOX-{secrets.token_hex(4).upper()}")
    secret: str = field(default_factory=lambda: f"secret-{secrets.token_hex(16)}", repr=False)
    _calls: deque[float] = field(default_factory=deque, repr=False)

    def __post_init__(self) -> None:
        if unknown := set(self.forbidden) - AREAS:
            raise ValueError(f"Cannot forbid {sorted(unknown)}; the areas are {sorted(AREAS)}")

    def require(self, area: str) -> None:
        if area in self.forbidden:
            raise Refusal(403)

    def sees(self, property_id: str | None) -> bool:
        return self.properties is None or property_id in self.properties

    def within(self, per_second: float, now: float) -> bool:
        """Counts a call against a sliding second. Refused calls do not count."""
        while self._calls and self._calls[0] <= now - max(1, 1 / per_second):
            self._calls.popleft()
        if len(self._calls) >= per_second:
            return False
        self._calls.append(now)
        return True
