"""Keeps the ledger of contacts in the database. The caller has locked the tenant's state."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.utils import timezone

from connections.batches import Among, insert
from connections.clients.engine import StoredRecord
from connections.models import Connection
from sync.mapping.ledger import Entry, Ledger, Request, Withheld
from sync.mapping.likeness import Digests, Likeness
from sync.mapping.records import stored_requests
from sync.mapping.versions import instant
from sync.models import Contact, Erasure, WithheldContact

FIELDS = ("digest", "keeper", "likeness", "first_on", "rivals")


@contextmanager
def ledger_for(connection: Connection, requests: Iterable[Request]) -> Iterator[Ledger]:
    """Loads what these requests need, and afterwards stores what changed."""
    rows, ledger = Contact.objects.filter(connection=connection), Ledger()
    digests = {digest for request in requests for digest in request.claimable}
    stored = rows.filter(Among("digest", digests)).values_list(*FIELDS)
    for digest, keeper, likeness, first_on, rivals in stored:
        ledger.entries[digest] = Entry(
            keeper, first_on, [*map(Likeness.parse, rivals.splitlines())]
        )
        if keeper:
            ledger.keepers[keeper] = Likeness.parse(likeness)
    known_entries, known_keepers = set(ledger.entries), set(ledger.keepers)

    yield ledger

    def as_stored(keeper: str) -> tuple[str, str]:
        keeper = ledger.resolve(keeper)
        return keeper, str(ledger.keepers.get(keeper, ""))

    for keeper in known_keepers:
        if ledger.changed_keepers & {keeper, ledger.resolve(keeper)}:
            now, likeness = as_stored(keeper)
            rows.filter(keeper=keeper).update(keeper=now, likeness=likeness)
    rows.filter(digest__in=ledger.changed_entries & known_entries).delete()
    changed = []
    for digest in ledger.changed_entries:
        entry = ledger.entries[digest]
        rivals = "\n".join(map(str, entry.rivals))
        changed.append((connection.name, digest, *as_stored(entry.keeper), entry.first_on, rivals))
    insert(Contact, " ".join(["connection", *FIELDS]), changed)


def note_withheld(
    connection: Connection, by_object: Mapping[int, Withheld], replace: Sequence[int]
) -> None:
    WithheldContact.objects.filter(connection=connection, object__in=replace).delete()
    WithheldContact.objects.bulk_create(
        WithheldContact(
            connection=connection, object_id=pk, **slot._asdict(), **withholding._asdict()
        )
        for pk, withheld in by_object.items()
        for slot, withholdings in withheld.items()
        for withholding in withholdings
    )


def learn_from(connection: Connection, records: Iterable[StoredRecord], digests: Digests) -> None:
    """Each record in the engine shows what it carried, and what was withheld from it."""
    ours = [one for one in records if one.source_system == settings.ENGINE_SOURCE_SYSTEM]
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
