"""The connections that this process serves. The children of `serve` have what it read."""

import time
from collections.abc import Mapping
from threading import Lock

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from connections.config.entries import SHORTEST_SECRET, Config, digest
from connections.config.reader import read
from connections.config.snapshot import Snapshot

__all__ = ["SHORTEST_SECRET", "Config", "configs", "digest", "names_by_secret_hash"]

# Seconds for which a webhook secret still works after a reload, while the subscription moves.
GRACE = 600


class Loaded:
    """One reading of the file."""

    def __init__(self, configs: Mapping[str, Config], before: "Loaded | None" = None) -> None:
        self.configs = configs
        self.names = {digest(config.webhook_secret): name for name, config in configs.items()}
        self.replaced: dict[str, tuple[str, float]] = {}
        if before:
            ends = time.monotonic() + GRACE
            self.replaced = before.replaced | {h: (name, ends) for h, name in before.names.items()}

    @classmethod
    def from_file(cls, before: "Loaded | None" = None) -> "Loaded":
        if settings.CONNECTIONS_FILE is None:
            raise ImproperlyConfigured("CONNECTOR_CONNECTIONS_FILE must name the connections file.")
        return cls(read(settings.CONNECTIONS_FILE), before)

    @property
    def fingerprint(self) -> str:
        """The same wherever the same values were read."""
        entries = sorted((name, one.model_dump_json()) for name, one in self.configs.items())
        return digest(repr(entries))[:12]

    def name_for(self, webhook_secret: str) -> str | None:
        hashed = digest(webhook_secret)
        name, ends = self.replaced.get(hashed, ("", 0))
        still_works = name in self.configs and time.monotonic() < ends
        return self.names.get(hashed, name if still_works else None)


current: Loaded | None = None
snapshot: Snapshot[Loaded] = Snapshot()
catching_up = Lock()


def loaded() -> Loaded:
    global current
    current = current or Loaded.from_file()
    return current


def configs() -> Mapping[str, Config]:
    return loaded().configs


def names_by_secret_hash() -> Mapping[str, str]:
    return loaded().names


def use(reading: Loaded | None) -> None:
    """In this process alone."""
    global current
    current = reading


def catch_up() -> None:
    """Takes what `serve` has reloaded. It is called between requests and between tasks."""
    # Another thread must not go on with the old reading while this one takes the new.
    with catching_up:
        if snapshot.has_news():
            use(snapshot.take())
