"""Stateful stand-ins for Apaleo and the GuestGraph engine: real HTTP servers on loopback."""

from .apaleo.account import Account
from .apaleo.api import Apaleo
from .apaleo.clients import Client
from .apaleo.entries import Truth
from .engine.api import Engine
from .engine.entities import Record
from .engine.tenant import Tenant
from .messages import Request, Response

__all__ = [
    "Account",
    "Apaleo",
    "Client",
    "Engine",
    "Record",
    "Request",
    "Response",
    "Tenant",
    "Truth",
]
