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
BATCH_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True)
class Parcel:
    """A version's records as JSON text. They always travel in one request."""

    claimed: Claimed
    records: list[str]


@dataclass(frozen=True)
class Sent:
    claimed: Claimed
    results: list[Result]
    refusal: str
    """Empty if the engine stored every record."""


def batches(versions: Sequence[Claimed]) -> Iterator[list[Parcel]]:
    batch: list[Parcel] = []
    count = size = 0
    for claimed in versions:
        records = mapping.records(claimed.version, settings.ENGINE_SOURCE_SYSTEM)
        parcel = Parcel(claimed, [mapping.as_json(record) for record in records])
        parcel_size = sum(map(len, parcel.records))
        if batch and (count + len(records) > BATCH_RECORDS or size + parcel_size > BATCH_BYTES):
            yield batch
            batch, count, size = [], 0, 0
        batch.append(parcel)
        count, size = count + len(records), size + parcel_size
    if batch:
        yield batch


def send(engine: Engine, batch: Sequence[Parcel]) -> list[Sent]:
    sent = post(engine, batch)
    invalid = [at for at, one in enumerate(sent) if one.refusal == "invalid-record"]
    if invalid:
        # Most often the tenant does not know the source system yet.
        engine.register_source_system()
        for at, again in zip(invalid, post(engine, [batch[at] for at in invalid]), strict=True):
            sent[at] = again
    return sent


def post(engine: Engine, batch: Sequence[Parcel]) -> list[Sent]:
    try:
        results = iter(engine.ingest([record for parcel in batch for record in parcel.records]))
    except RemoteError as error:
        if error.status in (403, 500):
            # A firewall or a fault in the engine may trip on one version. This raises if not.
            engine = replace(engine, patience=engine.patience.without_retries())
            engine.ping()
        elif error.status not in (400, 413):
            raise
        if len(batch) == 1:
            return [Sent(batch[0].claimed, [], f"status {error.status}")]
        # One version can spoil a whole request. Halving finds it and lets the others through.
        half = len(batch) // 2
        return post(engine, batch[:half]) + post(engine, batch[half:])
    sent = []
    for parcel in batch:
        own = list(islice(results, len(parcel.records)))
        sent.append(Sent(parcel.claimed, own, next((r.refusal for r in own if r.refusal), "")))
    return sent
