"""Posts claimed versions to the engine, outside any transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Protocol

from django.conf import settings

from connections.clients.engine import Engine
from connections.clients.engine_answers import Result
from connections.clients.errors import OutOfTime, RemoteError, TenantChanged, Throttled, TimedOut
from sync.mapping.records import as_json, records
from sync.mapping.versions import Slot
from sync.submit.claim import Outgoing

RECORDS_PER_REQUEST = 100
# The engine takes 5 MiB.
BYTES_PER_REQUEST = 2 * 1024 * 1024


class Gate(Protocol):
    """Each method raises to prevent a request, as after a pause."""

    def require_go_ahead(self) -> None:
        """Comes before a request that carries no version."""

    def begin(self, batch: Sequence[Outgoing]) -> None:
        """Comes before the request that carries these versions."""


@dataclass(frozen=True)
class Sent:
    """What came of posting one version."""

    outgoing: Outgoing
    results: list[Result]
    refusal: str
    """Empty if the engine stored every record."""
    may_still_be_stored: bool = False
    """The request ended at a timeout or a gateway, so the engine may be working on it yet."""
    merges: dict[str, str] = field(default_factory=dict)
    """For each guest that its records merged away, the survivor."""

    @property
    def reason(self) -> str:
        return f"The engine refused it ({self.refusal})"

    @property
    def answers(self) -> dict[Slot, Result]:
        slots = [person.slot for person in self.outgoing.version.people]
        return dict(zip(slots, self.results, strict=False))


def in_requests(versions: Sequence[Outgoing]) -> list[list[Outgoing]]:
    """A version's records travel in one request. A suspect goes alone, after the others."""
    batches: list[list[Outgoing]] = []
    suspects = []
    room = 0
    for outgoing in versions:
        if outgoing.is_suspect:
            suspects.append(outgoing)
            continue
        record_count = len(outgoing.version.people)
        if record_count > room:
            batches.append([])
            room = RECORDS_PER_REQUEST
        batches[-1].append(outgoing)
        room -= record_count

    # One that has failed often may use up the task's time, so it goes last of all.
    for outgoing in sorted(suspects, key=lambda suspect: suspect.row.attempts):
        batches.append([outgoing])
    return batches


def send(engine: Engine, batch: Sequence[Outgoing], gate: Gate) -> list[Sent]:
    """Raises if the engine is at fault. A version that is at fault comes back with a refusal."""
    answered = post(engine, batch, gate)

    refusals = {sent.refusal for sent in answered}
    if "internal-error" in refusals:
        # An engine without its database answers like this too.
        engine.probe()
    if "invalid-record" in refusals and engine.register_source_system():
        # A tenant that has lost the source system was emptied. The next attempt checks it first.
        raise TenantChanged
    return [with_merges(engine, sent) for sent in answered]


def post(
    engine: Engine, batch: Sequence[Outgoing], gate: Gate, may_repeat: bool = True
) -> list[Sent]:
    """Posts a batch whole if it can, and otherwise in halves."""

    def post_halves() -> list[Sent]:
        half = len(batch) // 2
        return post(engine, batch[:half], gate) + post(engine, batch[half:], gate)

    all_records = []
    try:
        for outgoing in batch:
            carried = {slot: planned.carried for slot, planned in outgoing.plan.items()}
            all_records += records(
                outgoing.version,
                settings.ENGINE_SOURCE_SYSTEM,
                carried,
                engine.config.send_comments,
            )
        body = as_json(all_records)
    except RecursionError:
        if len(batch) > 1:
            return post_halves()
        gate.begin(batch)
        return [Sent(batch[0], [], "nested too deeply")]
    if len(body) > BYTES_PER_REQUEST and len(batch) > 1:
        return post_halves()

    without_retries = replace(engine, retry=engine.retry.without_retries())
    try:
        results = iter(without_retries.ingest(body, len(all_records), lambda: gate.begin(batch)))
    except (Throttled, OutOfTime):
        raise
    except RemoteError as error:
        has_timed_out = isinstance(error, TimedOut)
        if has_timed_out and len(batch) > 1:
            # Halving would cost a timeout each time. At the next attempt these go alone.
            raise

        # The whole request has failed. Unless the engine is down, one version has spoilt it.
        gate.require_go_ahead()
        engine.probe()
        if len(batch) > 1:
            return post_halves()
        if may_repeat and not has_timed_out:
            return post(engine, batch, gate, may_repeat=False)
        refusal = f"status {error.status}" if error.status else "no answer"
        return [Sent(batch[0], [], refusal, may_still_be_stored=error.status in (None, 502, 504))]

    # The engine answers in the order of the records.
    answered = []
    for outgoing in batch:
        own_results = list(islice(results, len(outgoing.version.people)))
        refusals = [result.refusal for result in own_results if result.refusal]
        answered.append(Sent(outgoing, own_results, refusals[0] if refusals else ""))
    return answered


def with_merges(engine: Engine, sent: Sent) -> Sent:
    """Asks which guests were merged away. What cannot be read now, the refresh finds later."""
    survivors = set()
    for result in sent.results:
        # A duplicate may be the repeat of a merge whose answer was lost.
        if result.guest_id and result.status in ("MERGED", "DUPLICATE_IGNORED"):
            survivors.add(result.guest_id)
    if not survivors:
        return sent

    absorbed_by_survivor, _ = engine.each_apart(engine.absorbed_by, survivors)
    merges = {}
    for survivor, absorbed_ids in absorbed_by_survivor.items():
        merges.update(dict.fromkeys(absorbed_ids, survivor))
    return replace(sent, merges=merges)
