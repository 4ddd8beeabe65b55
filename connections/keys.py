"""An entry that has another hotel's engine key would fill that hotel's tenant, for good."""

import logging

from django.utils import timezone

from connections import activity
from connections.config import digest
from connections.models import Connection, KeyUse

log = logging.getLogger(__name__)


def hash_of_key(connection: Connection) -> str:
    return digest(connection.config.engine_api_key)


def other_users(connection: Connection) -> list[str]:
    """The connections that have this one's key in the file, or have ever used it."""
    uses = KeyUse.objects.filter(key_hash=hash_of_key(connection))
    names = {*connection.others_with_its_key, *uses.values_list("connection", flat=True)}
    return sorted(names - {connection.name})


def needs_confirming(connection: Connection) -> bool:
    own_uses = KeyUse.objects.filter(connection=connection.name, key_hash=hash_of_key(connection))
    return not own_uses.exists() and bool(other_users(connection))


def note_use(connection: Connection) -> None:
    KeyUse.objects.get_or_create(connection=connection, key_hash=hash_of_key(connection))


def pause_unless_confirmed(connection: Connection) -> bool:
    """Returns whether the connection now waits for an operator."""
    if not needs_confirming(connection):
        return False
    if connection.paused_at and connection.questioned_key_hash == hash_of_key(connection):
        return True

    log.warning(
        "%s: it has the same engineApiKey as %s, and would put its guests into that tenant. It "
        "stays paused until you resume it. If that is not meant, correct the key and reload first",
        connection,
        ", ".join(other_users(connection)),
    )
    connection.store(
        paused_at=timezone.now(),
        paused_by=activity.BY_CONNECTOR,
        questioned_key_hash=hash_of_key(connection),
    )
    activity.record(
        connection.name, activity.BY_CONNECTOR, "paused the connection for its engine key"
    )
    return True
