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
    names = set(connection.others_with_its_key)
    for use in KeyUse.objects.filter(key_hash=hash_of_key(connection)):
        if use.connection_id != connection.name:
            names.add(use.connection_id)
        elif use.account != connection.account.upper():
            names.add(f"{connection} when it had the account {use.account}")
    return sorted(names)


def needs_confirming(connection: Connection) -> bool:
    uses = KeyUse.objects.filter(connection=connection.name, account=connection.account.upper())
    is_allowed = uses.filter(key_hash=hash_of_key(connection)).exists()
    return not is_allowed and bool(other_users(connection))


def note_use(connection: Connection, key_hash: str = "") -> None:
    """Of the key that it has now, unless another is given."""
    KeyUse.objects.get_or_create(
        connection=connection,
        account=connection.account.upper(),
        key_hash=key_hash or hash_of_key(connection),
    )


def pause_unless_confirmed(connection: Connection) -> bool:
    """Returns whether the connection now waits for an operator."""
    if not needs_confirming(connection):
        return False
    if connection.paused_at and connection.questioned_key_hash == hash_of_key(connection):
        return True

    log.warning(
        "%s: it has the same engineApiKey as %s, and would put its guests into that tenant. It "
        "stays paused. Correct the key and reload, or confirm it with `resume --share-tenant`",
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
