"""The second step of a submission: claimed versions go to the engine, outside any transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from django.conf import settings

from connections.clients.engine import Engine, Result
from connections.clients.errors import RemoteError, Side, Unavailable
from sync.mapping.records import as_json, records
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
    if invalid := [one.claimed for one in sent if one.refusal == "invalid-record"]:
        # Most often the tenant does not know the source system yet.
        engine.register_source_system()
        return [one for one in sent if one.refusal != "invalid-record"] + post(engine, invalid)
    return sent


def post(engine: Engine, batch: Sequence[Claimed]) -> list[Sent]:
    system = settings.ENGINE_SOURCE_SYSTEM
    posted = [record for one in batch for record in records(one.version, system)]
    try:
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
