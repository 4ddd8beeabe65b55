"""A connection at work: its row with its two clients, once the account is known to be right."""

from dataclasses import dataclass, replace

from connections.clients.apaleo import Apaleo
from connections.clients.engine import Engine
from connections.clients.errors import Denied, Side
from connections.clients.retry import RetryPolicy
from connections.config import Config
from connections.models import Connection

Check = Connection.AccountCheck

# A client never changes its account, so each process asks once.
confirmed: set[tuple[str, Config]] = set()


@dataclass(frozen=True)
class Clients:
    connection: Connection
    apaleo: Apaleo
    engine: Engine

    @classmethod
    def unchecked(cls, connection: Connection, retry: RetryPolicy) -> "Clients":
        """For work that reads no object from Apaleo."""
        config, retry = connection.config, replace(retry, connection=connection.name)
        return cls(connection, Apaleo(config, retry), Engine(config, retry))

    @classmethod
    def open(
        cls, connection: Connection, retry: RetryPolicy, *, recheck: bool = False
    ) -> "Clients":
        clients, config = cls.unchecked(connection, retry), connection.config
        if recheck or (connection.name, config) not in confirmed:
            confirmed.discard((connection.name, config))
            clients.check_account()
            confirmed.add((connection.name, config))
        return clients

    def check_account(self) -> None:
        expected, actual = self.connection.config.apaleo_account, self.apaleo.account()
        if actual is None:
            self.connection.store(account_check=Check.FORBIDDEN)
        elif actual.casefold() == expected.casefold():
            self.connection.store(account_check=Check.CONFIRMED)
        else:
            self.connection.store(account_check=Check.MISMATCH)
            raise Denied(
                Side.APALEO,
                f"says the credentials belong to the account {actual[:40]!r}, not {expected!r}; "
                "nothing is submitted until apaleoAccount or the credentials are corrected",
            )
