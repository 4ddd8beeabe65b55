"""The key of a connection's erasures.

They cannot be rebuilt once the engine has deleted the person, so their key has to outlive any one
secret. It is random, and stored only wrapped in each of four secrets that are not in the database.
"""

import secrets
from hashlib import blake2b

from django.conf import settings

from connections.config import Config, digest
from connections.models import Connection
from sync.models import TenantState


def pads(config: Config, name: str) -> list[int]:
    own = (config.webhook_secret, config.engine_api_key, config.apaleo_client_secret)
    salted = (f"{name}\n{secret}".encode() for secret in (*own, settings.SECRET_KEY))
    return [int(blake2b(text, digest_size=32).hexdigest(), 16) for text in salted]


def wrapped(key: str, config: Config) -> dict[str, list[str]]:
    """Under the key's digest, which is also its name."""
    return {digest(key): [f"{int(key, 16) ^ pad:x}" for pad in pads(config, digest(key))]}


def unwrapped(state: TenantState, config: Config) -> dict[str, str]:
    """Keys by name. There are several only if all four secrets once changed together."""
    return {
        name: key
        for name, copies in state.erasure_key.items()
        for copy, pad in zip(copies, pads(config, name), strict=True)
        if digest(key := f"{int(copy, 16) ^ pad:064x}") == name
    }


def current(state: TenantState, config: Config) -> str:
    """The caller has locked the state."""
    key = next(iter(unwrapped(state, config).values()), None) or secrets.token_hex(32)
    state.store(erasure_key=state.erasure_key | wrapped(key, config))
    return key


def wrap_anew(connection: Connection) -> None:
    """After a secret has changed, so that the next one may change too."""
    state = connection.tenant
    for key in unwrapped(state, connection.config).values():
        state.store(erasure_key=state.erasure_key | wrapped(key, connection.config))
