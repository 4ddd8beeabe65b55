"""The second step of a submission: claimed versions go to the engine, outside any transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from django.conf import settings

from connections.engine import Engine, Result
from connections.errors import RemoteError
from sync import mapping
from sync.claiming import Claimed

BATCH_RECORDS = 100
# The engine takes 5 MiB.
BATCH_BYTES = 2 * 1024 * 1024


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
    if invalid := [one.claimed for one in sent if one.refusal == "invalid-record"]:
        # Most often the tenant does not know the source system yet.
        engine.register_source_system()
        return [one for one in sent if one.refusal != "invalid-record"] + post(engine, invalid)
    return sent


def post(engine: Engine, batch: Sequence[Claimed]) -> list[Sent]:
    system = settings.ENGINE_SOURCE_SYSTEM
    body = mapping.as_json([r for one in batch for r in mapping.records(one.version, system)])
    if len(body) > BATCH_BYTES and len(batch) > 1:
        return in_halves(engine, batch)
    try:
        results = iter(engine.ingest(body, sum(len(one.version.people) for one in batch)))
    except RemoteError as error:
        if error.status in (403, 500):
            # A firewall or a fault in the engine may trip on one version. This raises if not.
            engine = replace(engine, patience=engine.patience.without_retries())
            engine.ping()
        elif error.status not in (400, 413):
            raise
        # One version can spoil a whole request. Halving finds it and lets the others through.
        refusal = f"status {error.status}"
        return in_halves(engine, batch) if len(batch) > 1 else [Sent(batch[0], [], refusal)]
    sent = []
    for claimed in batch:
        own = list(islice(results, len(claimed.version.people)))
        sent.append(Sent(claimed, own, next((r.refusal for r in own if r.refusal), "")))
    return sent


def in_halves(engine: Engine, batch: Sequence[Claimed]) -> list[Sent]:
    half = len(batch) // 2
    return post(engine, batch[:half]) + post(engine, batch[half:])
