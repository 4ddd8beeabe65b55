"""Rebuilds the contact digests from the engine's records, and sends nothing.

Apaleo cannot tell who keeps a contact: the first person may since have left the reservation. The
engine has every record that was ever sent, each with what it carried and what was withheld.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.batches import BATCH, making_way
from connections.clients.engine import Engine, Roster, StoredRecord
from connections.clients.errors import Paused, Stopped
from connections.config import digest
from sync.mapping import documents
from sync.mapping.likeness import Digests
from sync.mapping.records import stored_requests, stored_withholdings
from sync.mapping.versions import Key, instant
from sync.models import ApaleoObject, Contact, Erasure, TenantState, WithheldContact
from sync.runs import listing
from sync.submit import drop, erasure_key, tenant
from sync.submit.compare import payloads_by_slot
from sync.submit.contacts import ledger_for, note_withheld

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
    for page in pages(clients, cursor):
        rosters, records = read(clients.engine, page.keys)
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


def pages(clients: Clients, cursor: dict[str, Any]) -> Iterator[Page]:
    """The objects that were sent from here, and then those that another connector may have sent."""
    rows = ApaleoObject.objects.filter(connection=clients.connection).exclude(claimed_version="")
    sent = rows.order_by("pk").values_list("pk", "object_type", "object_id")
    after = cursor.get("after", 0)
    while found := list(sent.filter(pk__gt=after)[:OBJECTS_PER_PAGE]):
        after = found[-1][0]
        yield Page([Key(*key) for _, *key in found], {"after": after})
    if clients.connection.tenant.may_adopt:
        start = listing.Cursor(**cursor.get("listing", {"booking_page": 1}))
        for step in listing.steps(clients.apaleo, start):
            keys = [documents.key(step.type, document) for document in step.documents]
            yield Page(
                keys, {"after": after, "listing": asdict(step.cursor)} if step.cursor else None
            )


def read(engine: Engine, keys: Sequence[Key]) -> tuple[dict[Key, Roster], dict[str, StoredRecord]]:
    """The rosters, and all records of every guest who was ever on one of these objects."""
    rosters: dict[Key, Roster] = {}
    records: dict[str, StoredRecord] = {}
    # A merge can move records between the two reads.
    for _ in range(3):
        fresh = {key: roster for key, roster in engine.rosters(keys).items() if roster}
        guest_ids = {e.guest_id for one in fresh.values() for e in one.observations if e.guest_id}
        for some in engine.each(engine.records, guest_ids).values():
            records |= some
        rosters |= fresh
        keys = [
            key
            for key, roster in fresh.items()
            if any(entry.source_record_id not in records for entry in roster.observations)
        ]
    return rosters, records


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
    ours = [one for one in records.values() if one.source_system == settings.ENGINE_SOURCE_SYSTEM]
    named = {one.external_key.partition(":")[0] for one in ours}
    erasures = Erasure.objects.filter(connection=connection, object_id__in=named)
    erased = {one for erasure in erasures for one in erasure.source_record_ids}
    ours = [one for one in ours if one.id not in erased]
    ours.sort(key=lambda record: instant(record.received_at) or timezone.now())
    pairs = [stored_requests(record.external_key, record.payload, digests) for record in ours]
    with ledger_for(connection, [request for pair in pairs for request in pair]) as ledger:
        for carried, _ in pairs:
            ledger.replay(carried)
        for _, kept_back in pairs:
            ledger.refuse(kept_back, kept_back.claimable)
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
