"""The second step of a submission: claimed versions go to the engine, outside any transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from django.conf import settings

from connections.clients.engine import Engine, Result
from connections.clients.errors import RemoteError, Side, Stopped, Unavailable
from sync.mapping.records import as_json, records
from sync.mapping.versions import Slot
from sync.submit.claim import Claimed

BATCH_RECORDS = 100
# The engine takes 5 MiB.
BATCH_BYTES = 2 * 1024 * 1024
# A firewall or a fault in the engine gives these for one version, and also for all.
MAYBE_AN_OUTAGE = ("status 403", "status 500")


@dataclass(frozen=True)
class Sent:
    claimed: Claimed
    results: list[Result]
    refusal: str
    """Empty if the engine stored every record."""
    merges: dict[str, str] = field(default_factory=dict)
    """The survivor of each guest that its records merged away."""

    @property
    def answers(self) -> dict[Slot, Result]:
        slots = [person.slot for person in self.claimed.version.people]
        return dict(zip(slots, self.results, strict=False))


def batches(versions: Sequence[Claimed]) -> Iterator[list[Claimed]]:
    """A version's records always travel in one request."""
    batch: list[Claimed] = []
    count = 0
    for claimed in versions:
        if batch and count + len(claimed.version.people) > BATCH_RECORDS:
            yield batch
            batch, count = [], 0
        batch.append(claimed)
        count += len(claimed.version.people)
    if batch:
        yield batch


def send(engine: Engine, batch: Sequence[Claimed]) -> list[Sent]:
    sent = post(engine, batch)
    if len(sent) > 1 and all(one.refusal in MAYBE_AN_OUTAGE for one in sent):
        raise Unavailable(Side.ENGINE, f"answers every request of records with {sent[0].refusal}")
    if any(one.refusal == "invalid-record" for one in sent) and engine.register_source_system():
        # A tenant that has lost the source system was emptied. The next attempt checks it first.
        raise Stopped
    return [replace(one, merges=merges(engine, one)) if survivors(one) else one for one in sent]


def survivors(sent: Sent) -> set[str]:
    """A duplicate may be the repeat of a merge whose answer was lost."""
    merged = [one for one in sent.results if one.status in ("MERGED", "DUPLICATE_IGNORED")]
    return {one.guest_id for one in merged if one.guest_id}


def merges(engine: Engine, sent: Sent) -> dict[str, str]:
    return {absorbed: one for one in survivors(sent) for absorbed in engine.absorbed_by(one)}


def post(engine: Engine, batch: Sequence[Claimed]) -> list[Sent]:
    system, comments = settings.ENGINE_SOURCE_SYSTEM, engine.config.send_comments
    try:
        posted = [r for one in batch for r in records(one.version, system, one.withheld, comments)]
        body = as_json(posted)
    except RecursionError:
        return single_out(engine, batch, "nested too deeply")
    if len(body) > BATCH_BYTES and len(batch) > 1:
        return single_out(engine, batch, "too large")
    try:
        results = iter(engine.ingest(body, len(posted)))
    except RemoteError as error:
        refusal = f"status {error.status}"
        if error.status in (400, 413):
            return single_out(engine, batch, refusal)
        if refusal not in MAYBE_AN_OUTAGE:
            raise
        once = replace(engine, retry=engine.retry.without_retries())
        once.ping()
        return single_out(once, batch, refusal)
    sent = []
    for claimed in batch:
        own = list(islice(results, len(claimed.version.people)))
        sent.append(Sent(claimed, own, next((r.refusal for r in own if r.refusal), "")))
    return sent


def single_out(engine: Engine, batch: Sequence[Claimed], refusal: str) -> list[Sent]:
    """One version can spoil a whole request. Halving finds it and lets the others through."""
    if len(batch) == 1:
        return [Sent(batch[0], [], refusal)]
    half = len(batch) // 2
    return post(engine, batch[:half]) + post(engine, batch[half:])
