"""The connections that this process serves. The children of `serve` have what it read."""

import time
from collections.abc import Mapping
from threading import Lock
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from connections.config.entries import SHORTEST_SECRET, Config, digest
from connections.config.reader import read
from connections.config.snapshot import Snapshot

__all__ = ["SHORTEST_SECRET", "Config", "configs", "digest"]

# Seconds for which a webhook secret still works after a reload, while the subscription moves.
OLD_SECRET_WORKS_FOR = 600


class OldSecret(NamedTuple):
    connection: str
    works_until: float


class Loaded:
    """One reading of the file."""

    def __init__(self, configs: Mapping[str, Config], before: "Loaded | None" = None) -> None:
        self.configs = configs
        self.names_by_secret_hash = {}
        for name, config in configs.items():
            self.names_by_secret_hash[digest(config.webhook_secret)] = name

        self.old_secrets: dict[str, OldSecret] = {}
        if before:
            self.old_secrets.update(before.old_secrets)
            works_until = time.monotonic() + OLD_SECRET_WORKS_FOR
            for secret_hash, name in before.names_by_secret_hash.items():
                self.old_secrets[secret_hash] = OldSecret(name, works_until)

    @classmethod
    def from_file(cls, before: "Loaded | None" = None) -> "Loaded":
        if settings.CONNECTIONS_FILE is None:
            raise ImproperlyConfigured("CONNECTOR_CONNECTIONS_FILE must name the connections file.")
        return cls(read(settings.CONNECTIONS_FILE), before)

    @property
    def fingerprint(self) -> str:
        """The same wherever the same values were read."""
        entries = sorted((name, config.entry_hash) for name, config in self.configs.items())
        return digest(repr(entries))[:12]

    def name_for(self, webhook_secret: str) -> str | None:
        secret_hash = digest(webhook_secret)
        if secret_hash in self.names_by_secret_hash:
            return self.names_by_secret_hash[secret_hash]

        old = self.old_secrets.get(secret_hash)
        if old and old.connection in self.configs and time.monotonic() < old.works_until:
            return old.connection
        return None


current: Loaded | None = None
snapshot: Snapshot[Loaded] = Snapshot()
catching_up = Lock()


def loaded() -> Loaded:
    global current
    if current is None:
        current = Loaded.from_file()
    return current


def configs() -> Mapping[str, Config]:
    return loaded().configs


def use(reading: Loaded | None) -> None:
    """Replaces the reading in this process alone."""
    global current
    current = reading


def catch_up() -> None:
    """Takes what `serve` has reloaded. It is called between requests and between tasks."""
    # Another thread must not go on with the old reading while this one takes the new.
    with catching_up:
        if snapshot.has_news():
            use(snapshot.take())
