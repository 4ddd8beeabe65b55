"""What a connection's state was built against, and how far it can be trusted."""

from typing import Any, Self

from django.conf import settings
from django.db import models
from django.dispatch import receiver
from django.utils import timezone

from connections import signals
from connections.clients.errors import Outdated, Stopped
from connections.config import Config, digest
from connections.models import Connection

# Health warns once a guest has this share of the records that the review threshold allows.
NEAR_THRESHOLD = 0.8


def binding_of(config: Config) -> str:
    """A digest of the engine, key, source system and account that a process would work with."""
    engine = (config.engine_base_url, config.engine_api_key, settings.ENGINE_SOURCE_SYSTEM)
    return digest("\n".join([*engine, config.apaleo_account.casefold()]))


class TenantState(models.Model):
    """Every claim and every record step locks this row first, so they take turns."""

    connection = models.OneToOneField(
        Connection, models.CASCADE, primary_key=True, related_name="tenant"
    )
    # The configurations that are known to lead to this tenant. A new key or address adds one.
    bindings = models.JSONField(default=list)
    bound_at = models.DateTimeField(null=True)
    account = models.TextField(default="")
    source_system = models.TextField(default="")
    # A stop concerns one configuration, so a slip in one shell does not stop a running `serve`.
    stopped_binding = models.CharField(max_length=64, default="")
    stop_reason = models.TextField(default="")
    lacks_objects = models.BooleanField(default=False)
    # Until a full sync completes, the tenant may hold objects that have no row here.
    may_adopt = models.BooleanField(default=True)

    # The hash of the webhook secret in use, by which a process with an older one is noticed.
    secret_hash = models.CharField(max_length=64, default="")
    secret_since = models.DateTimeField(null=True)

    # While a refill drops the old objects, the id of the last one.
    dropped_through = models.TextField(null=True)  # noqa: DJ001

    review_threshold = models.IntegerField(null=True)
    # The most records that lookups have shown for one guest, since that threshold was read.
    most_records = models.IntegerField(default=0)

    def __str__(self) -> str:
        return f"Tenant of {self.connection_id}"

    @classmethod
    def lock(cls, connection: Connection) -> Self:
        return cls.objects.select_for_update(no_key=True).get(connection=connection)

    def store(self, **values: Any) -> None:
        """Writes nothing if the state was dropped since this was read."""
        changed = {name: value for name, value in values.items() if getattr(self, name) != value}
        if changed:
            TenantState.objects.filter(pk=self.pk, bound_at=self.bound_at).update(**changed)
        for name, value in changed.items():
            setattr(self, name, value)

    def bind(self, config: Config) -> None:
        """Start afresh with this configuration."""
        self.store(
            bindings=[binding_of(config)],
            bound_at=timezone.now(),
            account=config.apaleo_account,
            source_system=settings.ENGINE_SOURCE_SYSTEM,
            stopped_binding="",
            stop_reason="",
            lacks_objects=False,
            may_adopt=True,
            secret_hash="",
            most_records=0,
        )

    def is_bound_to(self, config: Config) -> bool:
        return binding_of(config) in self.bindings

    def has_secret_of(self, config: Config) -> bool:
        return self.secret_hash == digest(config.webhook_secret)

    def outdates(self, config: Config) -> bool:
        """Whether the state has moved on to another configuration since this one was read."""
        moved_at = [
            not self.is_bound_to(config) and self.bound_at,
            not self.has_secret_of(config) and self.secret_hash and self.secret_since,
        ]
        return any(at and at > config.read_at for at in moved_at)

    def require_current(self, config: Config) -> None:
        if self.outdates(config):
            raise Outdated

    def require_ready(self, config: Config) -> None:
        """Guards a claim against a change since the process last checked."""
        self.require_current(config)
        is_checked = self.is_bound_to(config) and self.has_secret_of(config)
        if not is_checked or self.dropped_through is not None:
            raise Stopped

    def reason_to_stop(self, config: Config) -> str:
        return self.stop_reason if self.stopped_binding == binding_of(config) else ""

    @property
    def is_near_threshold(self) -> bool:
        """Whether a regular guest is about to be split by the tenant's review threshold."""
        if self.review_threshold is None:
            return False
        return self.most_records >= NEAR_THRESHOLD * self.review_threshold


@receiver(signals.enrolled)
def add_tenant_state(connection: Connection, **signal: Any) -> None:
    TenantState.objects.get_or_create(connection=connection)


@receiver(signals.subscription_changing)
def refuse_outdated(connection: Connection, **signal: Any) -> None:
    """Such a process would subscribe with a secret that is no longer in use."""
    TenantState.objects.get(connection=connection).require_current(connection.config)
