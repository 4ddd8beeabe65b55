"""A connection at work: its row, with its clients for Apaleo and the engine."""

from dataclasses import dataclass, replace

from django.utils import timezone

from connections.clients.apaleo import Apaleo
from connections.clients.engine import Engine
from connections.clients.errors import Side, WrongAccount
from connections.clients.retry import RetryPolicy
from connections.config import Config, digest
from connections.models import Connection

AccountCheck = Connection.AccountCheck


@dataclass(frozen=True)
class Clients:
    connection: Connection
    apaleo: Apaleo
    engine: Engine

    @property
    def config(self) -> Config:
        return self.engine.config

    @classmethod
    def unchecked(cls, connection: Connection, retry: RetryPolicy) -> "Clients":
        """Without a check of the Apaleo account, so only for work that submits nothing."""
        retry = replace(retry, connection=connection.name)

        # Properties that were left out are asked about again, since they may have gone live.
        properties_taken = None
        if connection.properties_taken is not None:
            last_known = connection.properties_taken.items()
            properties_taken = {name: True for name, is_taken in last_known if is_taken}
        left_out = connection.left_out_property_ids
        countries = dict(connection.property_countries)
        apaleo = Apaleo(connection.config, retry, properties_taken, left_out, countries)

        if connection.throttled_at:
            since_throttled = abs(timezone.now() - connection.throttled_at)
            apaleo.pace.slow_down(since_throttled.total_seconds())
        return cls(connection, apaleo, Engine(connection.config, retry))

    @classmethod
    def open(
        cls, connection: Connection, retry: RetryPolicy, *, recheck: bool = False
    ) -> "Clients":
        """Raises if the Apaleo credentials belong to another account than the file names."""
        clients = cls.unchecked(connection, retry)
        config = clients.config
        client_hash = digest(f"{config.apaleo_client_id}\n{config.apaleo_account}")
        if connection.account_checked_for == client_hash and not recheck:
            return clients

        try:
            outcome = clients.check_account()
        except WrongAccount:
            connection.store(account_check=AccountCheck.MISMATCH, account_checked_for="")
            raise
        connection.store(account_check=outcome, account_checked_for=client_hash)
        return clients

    def check_account(self) -> AccountCheck:
        expected = self.config.apaleo_account
        actual = self.apaleo.account()
        if actual is None:
            return AccountCheck.FORBIDDEN
        if actual.casefold() != expected.casefold():
            raise WrongAccount(
                Side.APALEO,
                f"says the credentials belong to the account {actual[:40]!r}, not {expected!r}; "
                "nothing is sent until apaleoAccount or the credentials are corrected",
            )
        return AccountCheck.CONFIRMED
