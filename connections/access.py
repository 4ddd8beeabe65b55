"""A connection at work: its row with its two clients, once the account is known to be right."""

from dataclasses import dataclass, replace

from django.utils import timezone

from connections.clients.apaleo import Apaleo
from connections.clients.engine import Engine
from connections.clients.errors import Side, WrongAccount
from connections.clients.retry import RetryPolicy
from connections.config import Config, digest
from connections.models import Connection

Check = Connection.AccountCheck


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
        """For work that submits nothing."""
        config, retry = connection.config, replace(retry, connection=connection.name)
        taken = connection.properties_taken
        known = None if taken is None else {one: True for one in taken if taken[one]}
        apaleo = Apaleo(config, retry, known, connection.left_out_property_ids)
        if connection.throttled_at:
            apaleo.pace.slow_down(abs(timezone.now() - connection.throttled_at).total_seconds())
        return cls(connection, apaleo, Engine(config, retry))

    @classmethod
    def open(
        cls, connection: Connection, retry: RetryPolicy, *, recheck: bool = False
    ) -> "Clients":
        clients, config = cls.unchecked(connection, retry), connection.config
        client = digest(f"{config.apaleo_client_id}\n{config.apaleo_account}")
        if recheck or connection.account_checked_for != client:
            try:
                connection.store(account_check=clients.check_account(), account_checked_for=client)
            except WrongAccount:
                connection.store(account_check=Check.MISMATCH, account_checked_for="")
                raise
        return clients

    def sharing_engine(self, others: int) -> "Clients":
        """Runs on one engine divide its capacity for reads among them."""
        share = max(self.engine.parallel_reads // (others + 1), 1)
        return replace(self, engine=replace(self.engine, parallel_reads=share))

    def check_account(self) -> Check:
        expected, actual = self.config.apaleo_account, self.apaleo.account()
        if actual is None:
            return Check.FORBIDDEN
        if actual.casefold() != expected.casefold():
            raise WrongAccount(
                Side.APALEO,
                f"says the credentials belong to the account {actual[:40]!r}, not {expected!r}; "
                "nothing is submitted until apaleoAccount or the credentials are corrected",
            )
        return Check.CONFIRMED
