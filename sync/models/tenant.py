"""Which tenant a connection has filled, and how far its rows can be trusted about that."""

from typing import Any, Self

from django.conf import settings
from django.db import models
from django.dispatch import receiver

from connections import keys, signals
from connections.clients.errors import Outdated, Refilling, TenantChanged
from connections.config import Config, configs, digest
from connections.models import Connection, KeyUse, SharedRow
from sync.models.held import HeldGuestId

# A guest with this share of the records that the review threshold allows is about to pass it.
NEAR_THRESHOLD = 0.8


def binding_of(config: Config) -> str:
    """A hash of all that decides where records come from and go to."""
    parts = [
        config.engine_base_url,
        config.engine_api_key,
        settings.ENGINE_SOURCE_SYSTEM,
        config.apaleo_account.casefold(),
    ]
    return digest("\n".join(parts))


class TenantState(SharedRow):
    """Whatever changes a connection's objects or held guest ids locks this row first."""

    connection = models.OneToOneField(
        Connection, models.CASCADE, primary_key=True, related_name="tenant"
    )
    # The bindings that are known to lead to this tenant. A new key or address adds one.
    bindings = models.JSONField(default=list)
    # The account that the records came from, and the source system under which they went in.
    account = models.TextField(default="")
    source_system = models.TextField(default="")
    # Why the current entry failed the tenant check.
    stop_reason = models.TextField(default="")
    is_refilling = models.BooleanField(default=False)
    lacks_objects = models.BooleanField(default=False)
    # Until a full sync completes, the tenant may hold objects that have no row here.
    may_adopt = models.BooleanField(default=True)

    review_threshold = models.IntegerField(null=True)
    # The most records that lookups have shown for one guest, since that threshold was read.
    most_records = models.IntegerField(default=0)
    is_raise_refused = models.BooleanField(default=False)
    has_other_source = models.BooleanField(default=False)
    # What the threshold was before the connector first raised it by itself.
    threshold_before_raise = models.IntegerField(null=True)

    def __str__(self) -> str:
        return f"Tenant of {self.connection_id}"

    @classmethod
    def lock(cls, connection: Connection) -> Self:
        return cls.objects.select_for_update(no_key=True).get(connection=connection)

    def is_bound_to(self, config: Config) -> bool:
        return binding_of(config) in self.bindings

    @property
    def is_outdated(self) -> bool:
        """Whether this process has an old entry, which may lead to another tenant."""
        connection = self.connection
        return not connection.has_current_entry and not self.is_bound_to(connection.config)

    def require_workable(self) -> None:
        if self.is_refilling:
            raise Refilling
        if self.is_outdated:
            raise Outdated

    def require_checked(self, config: Config) -> None:
        """Raises unless this entry has passed the tenant check since the last refill."""
        if self.is_refilling or not self.is_bound_to(config):
            raise TenantChanged

    @property
    def reason_to_stop(self) -> str:
        """Empty in a process with another entry than the one that failed the check."""
        return self.stop_reason if self.connection.has_current_entry else ""

    def note_threshold(self, threshold: int) -> None:
        if threshold != self.review_threshold:
            self.store(review_threshold=threshold, most_records=0, is_raise_refused=False)

    @property
    def is_near_threshold(self) -> bool:
        """Whether a regular guest is about to be split by the tenant's review threshold."""
        if self.review_threshold is None:
            return False
        return self.most_records >= NEAR_THRESHOLD * self.review_threshold


@receiver(signals.enrolled)
def add_tenant_state(connection: Connection, **signal: Any) -> None:
    state, _ = TenantState.objects.get_or_create(connection=connection)
    # The entry may have been corrected. The next check tells.
    if state.stop_reason:
        state.store(stop_reason="")
    if connection.name not in configs():
        return

    # The check comes before the first write. Making it here too tells the operator at once.
    is_questioned = False
    if state.is_bound_to(connection.config):
        keys.note_use(connection)
    else:
        note_earlier_users(connection)
        has_ids = HeldGuestId.objects.filter(connection=connection).exists()
        is_questioned = not has_ids and keys.pause_unless_confirmed(connection)
    if not is_questioned:
        connection.store(questioned_key_hash="")


def note_earlier_users(connection: Connection) -> None:
    """For a connection that left the file before keys were noted, only a binding shows its key."""
    unnoted = TenantState.objects.exclude(connection__in=KeyUse.objects.values("connection"))
    for state in unnoted.exclude(account="").select_related("connection"):
        as_theirs = connection.config.model_copy(update={"apaleo_account": state.account})
        if state.is_bound_to(as_theirs):
            keys.note_use(state.connection, keys.hash_of_key(connection))
