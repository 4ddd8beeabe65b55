"""A connection at work: its row with its two clients, once the account is known to be right."""

from dataclasses import dataclass, replace

from connections.apaleo import Apaleo
from connections.config import Config
from connections.engine import Engine
from connections.errors import Denied, Side
from connections.models import Connection
from connections.patience import Patience

Check = Connection.AccountCheck

# A client never changes its account, so each process asks once.
confirmed: set[tuple[str, Config]] = set()


@dataclass(frozen=True)
class Link:
    connection: Connection
    apaleo: Apaleo
    engine: Engine

    @classmethod
    def unchecked(cls, connection: Connection, patience: Patience) -> "Link":
        """For work that reads no object from Apaleo."""
        config, patience = connection.config, replace(patience, connection=connection.name)
        return cls(connection, Apaleo(config, patience), Engine(config, patience))

    @classmethod
    def open(cls, connection: Connection, patience: Patience, *, recheck: bool = False) -> "Link":
        link, config = cls.unchecked(connection, patience), connection.config
        if recheck or (connection.name, config) not in confirmed:
            confirmed.discard((connection.name, config))
            link.check_account()
            confirmed.add((connection.name, config))
        return link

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
