"""The second step of a submission: claimed versions go to the engine, outside any transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from django.conf import settings

from connections.clients.engine import Engine, Result
from connections.clients.errors import OutOfTime, RemoteError, Stopped, Throttled, TimedOut
from sync.mapping.records import as_json, records
from sync.mapping.versions import Slot
from sync.submit.claim import Claimed

BATCH_RECORDS = 100
# The engine takes 5 MiB.
BATCH_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True)
class Sent:
    claimed: Claimed
    results: list[Result]
    refusal: str
    """Empty if the engine stored every record."""
    merges: dict[str, str] = field(default_factory=dict)
    """The survivor of each guest that its records merged away."""

    @property
    def reason(self) -> str:
        return f"The engine refused it ({self.refusal})"

    @property
    def may_still_be_stored(self) -> bool:
        """The request ended at a timeout or a gateway, so the engine may be working on it yet."""
        return self.refusal in ("no answer", "status 502", "status 504")

    @property
    def answers(self) -> dict[Slot, Result]:
        slots = [person.slot for person in self.claimed.version.people]
        return dict(zip(slots, self.results, strict=False))


def batches(versions: Sequence[Claimed]) -> list[list[Claimed]]:
    """A version's records travel in one request. A suspect goes alone, after the others."""
    found: list[list[Claimed]] = []
    count = 0
    for claimed in (one for one in versions if not one.is_suspect):
        count += len(claimed.version.people)
        if not found or count > BATCH_RECORDS:
            found.append([])
            count = len(claimed.version.people)
        found[-1].append(claimed)
    # One that is known to fail may use up the task's time, so it goes last of all.
    suspects = sorted((one for one in versions if one.is_suspect), key=lambda one: one.row.attempts)
    return found + [[one] for one in suspects]


def send(engine: Engine, batch: Sequence[Claimed]) -> list[Sent]:
    """Raises if the trouble is the engine's. A version's own comes back as its refusal."""
    sent = post(engine, batch)
    refusals = {one.refusal for one in sent}
    if "internal-error" in refusals:
        # An engine without its database still answers 200.
        engine.probe()
    if "invalid-record" in refusals and engine.register_source_system():
        # A tenant that has lost the source system was emptied. The next attempt checks it first.
        raise Stopped
    return [replace(one, merges=merges(engine, one)) if survivors(one) else one for one in sent]


def survivors(sent: Sent) -> set[str]:
    """A duplicate may be the repeat of a merge whose answer was lost."""
    merged = [one for one in sent.results if one.status in ("MERGED", "DUPLICATE_IGNORED")]
    return {one.guest_id for one in merged if one.guest_id}


def merges(engine: Engine, sent: Sent) -> dict[str, str]:
    """A guest whose history cannot be read holds up nothing: the refresh finds those merges."""
    histories, _ = engine.each_apart(engine.absorbed_by, survivors(sent))
    return {absorbed: one for one, history in histories.items() for absorbed in history}


def post(engine: Engine, batch: Sequence[Claimed], again: bool = True) -> list[Sent]:
    system, comments = settings.ENGINE_SOURCE_SYSTEM, engine.config.send_comments
    try:
        posted = []
        for claimed in batch:
            carried = {slot: planned.carried for slot, planned in claimed.plan.items()}
            posted += records(claimed.version, system, carried, comments)
        body = as_json(posted)
    except RecursionError:
        return single_out(engine, batch, "nested too deeply")
    if len(body) > BATCH_BYTES and len(batch) > 1:
        return single_out(engine, batch, "too large")
    once = replace(engine, retry=engine.retry.without_retries())
    try:
        results = iter(once.ingest(body, len(posted)))
    except (Throttled, OutOfTime):
        raise
    except RemoteError as error:
        timed_out = isinstance(error, TimedOut)
        if timed_out and len(batch) > 1:
            # Halving would cost a timeout each time. At the next attempt these go alone.
            raise
        engine.probe()
        if len(batch) == 1 and again and not timed_out:
            return post(engine, batch, again=False)
        return single_out(engine, batch, f"status {error.status}" if error.status else "no answer")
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
