"""Stateful stand-ins for Apaleo and the GuestGraph engine: real HTTP servers on loopback."""

from .account import Account
from .apaleo import Apaleo
from .clients import Client
from .engine import Engine
from .graph import Record
from .messages import Request, Response
from .tenant import Tenant

__all__ = ["Account", "Apaleo", "Client", "Engine", "Record", "Request", "Response", "Tenant"]
