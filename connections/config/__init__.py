"""The connections that this process serves. The children of `serve` inherit what it read."""

from collections.abc import Mapping
from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from connections.config.entries import SHORTEST_SECRET, Config, digest
from connections.config.reader import read

__all__ = ["SHORTEST_SECRET", "Config", "configs", "digest", "names_by_secret_hash"]


@cache
def configs() -> Mapping[str, Config]:
    if settings.CONNECTIONS_FILE is None:
        raise ImproperlyConfigured("CONNECTOR_CONNECTIONS_FILE must name the connections file.")
    return read(settings.CONNECTIONS_FILE)


@cache
def names_by_secret_hash() -> Mapping[str, str]:
    return {digest(config.webhook_secret): name for name, config in configs().items()}
