"""Rebuilds the contact digests from the engine's records, and sends nothing.

Apaleo cannot tell who keeps a contact: the first person may since have left the reservation. The
engine has every record that was ever sent, each with what it carried and what was withheld.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.batches import BATCH, making_way
from connections.clients.engine import Roster, StoredRecord
from connections.clients.errors import Paused, RemoteError, Side, Stopped, Unavailable
from connections.config import digest
from sync.mapping import documents
from sync.mapping.likeness import Digests
from sync.mapping.records import stored_withholdings
from sync.mapping.versions import Key
from sync.models import ApaleoObject, Contact, TenantState, WithheldContact
from sync.runs import listing
from sync.submit import drop, erasure_key, tenant
from sync.submit.compare import payloads_by_slot
from sync.submit.contacts import learn_from, note_withheld

log = logging.getLogger(__name__)

OBJECTS_PER_PAGE = 200
# A contact row that stands for no value. Where it is missing, so are the digests.
MARKER = "keyed"
# The cursor while the old digests are being deleted.
CLEARING = {"clearing": True}


class Page(NamedTuple):
    keys: list[Key]
    cursor: dict[str, Any] | None
    """None where the rebuild cannot go on from."""


def make_ready(
    clients: Clients, should_end: Callable[[], bool] = lambda: False, thorough: bool = False
) -> bool:
    """What comes before any submission: the right tenant, and complete digests.

    False if `should_end` came first. Any worker goes on from there.
    """
    connection = clients.connection
    if connection.paused_at:
        raise Paused
    if not drop.go_on(connection, should_end):
        return False
    tenant.check(clients, thorough)
    erasure_key.wrap_anew(connection)
    marker = Contact.objects.filter(connection=connection, digest=MARKER)
    if not (connection.tenant.is_keyed_by(clients.config) and marker.exists()):
        restart(clients)
    while connection.tenant.rebuild_cursor == CLEARING:
        with making_way():
            clear_batch(clients)
        if connection.tenant.rebuild_cursor == CLEARING and should_end():
            return False
    cursor = connection.tenant.rebuild_cursor
    if cursor is None:
        return True
    # A tenant that has never heard of the source system holds none of its records.
    if cursor == {} and clients.engine.register_source_system():
        finish(clients, found_any=False)
        return True
    found_any = cursor.get("found_any", False)
    for page in pages(clients, cursor, listed_too=connection.tenant.may_adopt):
        rosters, records = read(clients, page.keys)
        found_any |= bool(rosters)
        if not learn(
            clients, page.cursor and page.cursor | {"found_any": found_any}, rosters, records
        ):
            return True
        if page.cursor and should_end():
            return False
    finish(clients, found_any)
    return True


@transaction.atomic
def restart(clients: Clients) -> None:
    connection, config = clients.connection, clients.config
    state = connection.tenant = TenantState.lock(connection)
    state.require_current(config)
    contacts = Contact.objects.filter(connection=connection)
    if state.is_keyed_by(config) and contacts.filter(digest=MARKER).exists():
        return
    contacts.get_or_create(connection=connection, digest=MARKER)
    state.store(
        keyed_by=digest(config.webhook_secret), keyed_at=timezone.now(), rebuild_cursor=CLEARING
    )


@transaction.atomic
def clear_batch(clients: Clients) -> None:
    """All at once, a large hotel's digests would hold SQLite's one lock for many seconds."""
    state, own = lock(clients), {"connection": clients.connection}
    if state.rebuild_cursor != CLEARING:
        return
    contacts = Contact.objects.filter(**own).exclude(digest=MARKER)
    for rows in (contacts, WithheldContact.objects.filter(**own)):
        pks = list(rows.values_list("pk", flat=True)[:BATCH])
        rows.filter(pk__in=pks).delete()
        if len(pks) == BATCH:
            return
    state.store(rebuild_cursor={})


def pages(clients: Clients, cursor: dict[str, Any], listed_too: bool) -> Iterator[Page]:
    """The objects that were sent from here, and then those that another connector may have sent."""
    rows = ApaleoObject.objects.filter(connection=clients.connection).exclude(claimed_version="")
    sent = rows.order_by("pk").values_list("pk", "object_type", "object_id")
    after = cursor.get("after", 0)
    while found := list(sent.filter(pk__gt=after)[:OBJECTS_PER_PAGE]):
        after = found[-1][0]
        yield Page([Key(*key) for _, *key in found], {"after": after})
    if listed_too:
        start = listing.Cursor(**cursor.get("listing", {"booking_page": 1}))
        for step in listing.steps(clients.apaleo, start):
            keys = [documents.key(step.type, document) for document in step.documents]
            yield Page(
                keys, {"after": after, "listing": asdict(step.cursor)} if step.cursor else None
            )


def relearn(clients: Clients) -> None:
    """Adds what the engine knows and a restored database does not. Submissions go on meanwhile."""
    connection, digests = clients.connection, Digests(clients.config.webhook_secret)
    for page in pages(clients, {}, listed_too=True):
        _, records = read(clients, page.keys)
        with transaction.atomic():
            TenantState.lock(connection).require_ready(clients.config)
            learn_from(connection, records.values(), digests)


def read(
    clients: Clients, keys: Sequence[Key]
) -> tuple[dict[Key, Roster], dict[str, StoredRecord]]:
    """The rosters, and all records of every guest who was ever on one of these objects."""
    engine = clients.engine
    rosters: dict[Key, Roster] = {}
    records: dict[str, StoredRecord] = {}
    # A merge can move records between the two reads.
    for _ in range(3):
        answered, failed = engine.rosters_apart(keys)
        fresh = {key: roster for key, roster in answered.items() if roster}
        guest_ids = {e.guest_id for one in fresh.values() for e in one.observations if e.guest_id}
        guest_ids |= {one for key in failed for one in held_on(clients, key, failed[key])}
        found, unread = engine.each_apart(engine.records, guest_ids)
        for guest_id, error in unread.items():
            # Going on would leave that guest's contacts free for a stranger.
            raise Unavailable(Side.ENGINE, f"cannot give the guest {guest_id}: {error}")
        for some in found.values():
            records |= some
        rosters |= fresh
        keys = [
            key
            for key, roster in fresh.items()
            if any(entry.source_record_id not in records for entry in roster.observations)
        ]
    return rosters, records


def held_on(clients: Clients, key: Key, error: RemoteError) -> list[str]:
    """Stands in for a roster that the engine fails on."""
    rows = ApaleoObject.objects.named(clients.connection, [key])
    if guest_ids := list(rows.exclude(held=None).values_list("held__guest_id", flat=True)):
        return guest_ids
    if rows.exclude(dismissed_by="").exists():
        return []
    raise Unavailable(Side.ENGINE, f"cannot give the roster of {key}: {error}")


@transaction.atomic
def learn(
    clients: Clients,
    cursor: dict[str, Any] | None,
    rosters: dict[Key, Roster],
    records: dict[str, StoredRecord],
) -> bool:
    """False if another worker has finished the rebuild."""
    connection, digests = clients.connection, Digests(clients.config.webhook_secret)
    if not lock(clients).is_rebuilding:
        return False
    learn_from(connection, records.values(), digests)
    withheld = {
        row.pk: stored_withholdings(row.key, payloads_by_slot(rosters[row.key], records), digests)
        for row in ApaleoObject.objects.named(connection, rosters).exclude(submitted_at=None)
    }
    note_withheld(connection, withheld, replace=list(withheld))
    if cursor:
        connection.tenant.store(rebuild_cursor=cursor)
    return True


@transaction.atomic
def finish(clients: Clients, found_any: bool) -> None:
    state = lock(clients)
    if state.is_rebuilding:
        state.store(rebuild_cursor=None, may_adopt=state.may_adopt and found_any)
        if found_any:
            log.info("%s: the contact digests are rebuilt", clients.connection)


def lock(clients: Clients) -> TenantState:
    """Stops a rebuild that a refill or another key has overtaken."""
    before, state = clients.connection.tenant, TenantState.lock(clients.connection)
    if (state.bound_at, state.keyed_at) != (before.bound_at, before.keyed_at):
        raise Stopped
    clients.connection.tenant = state
    return state
