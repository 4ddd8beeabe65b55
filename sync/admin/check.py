"""Check now: how objects differ between Apaleo and the engine, in an operator's words."""

from dataclasses import dataclass, field

from connections.access import Clients
from connections.clients.errors import WrongTenant
from sync import fetch
from sync.fetch import Fetched
from sync.mapping.versions import BOOKING, RESERVATION, Key, Slot
from sync.models import ApaleoObject
from sync.tenant import verify

TONES = ["good", "plain", "warn", "bad"]


@dataclass(frozen=True)
class Check:
    key: Key
    verdict: str
    tone: str = "plain"
    slots: list[tuple[str, str]] = field(default_factory=list)
    """Each slot with how it differs; empty text where it agrees."""
    is_gone: bool = False


def place(slot: Slot) -> int:
    return -1 if slot.position is None else slot.position


def compare(clients: Clients, key: Key) -> list[Check]:
    """The object, and then a booking's reservations: its guests are on those."""
    tenant = clients.connection.tenant
    tenant.require_workable()
    # Against another tenant everything would differ, and Fetch again could not mend it.
    if reason := tenant.reason_to_stop:
        raise WrongTenant(reason)
    read = fetch.fetch(clients.apaleo, [key])
    read += fetch.fetch(clients.apaleo, reservations_of(read[0]))
    findings = {finding.fetched.key: finding for finding in verify.examine(clients, read)}
    rows = ApaleoObject.objects.named(clients.connection, findings)
    failing = rows.filter(attempts__gt=0).as_keys()
    return [
        compared(findings[one.key], one.key in failing) if one.key in findings else passed_over(one)
        for one in read
    ]


def reservations_of(fetched: Fetched) -> list[Key]:
    if fetched.key.type != BOOKING or not fetched.version:
        return []
    stays = fetched.version.context.get("reservations", [])
    return [Key(RESERVATION, one["id"]) for one in stays if isinstance(one.get("id"), str)]


def passed_over(fetched: Fetched) -> Check:
    """Why there is nothing to compare."""
    key, version = fetched.key, fetched.version
    if fetched.failure:
        return Check(key, f"{fetched.failure}.", "bad")
    if fetched.gone:
        said = f"Apaleo has no such {key.type} in this connection's account."
        return Check(key, said, "warn", is_gone=True)
    if version is None:
        return Check(key, "It is at none of this connection's properties, so it is not submitted.")
    if not version.people:
        return Check(
            key,
            "Apaleo gives nobody on it, so there is nothing to submit. If it has guests, set the "
            "Apaleo client's personal-data setting to Retrieve.",
            "warn",
        )
    if version.instant:
        return Check(key, "Everyone on it is erased, so it is not sent.")
    return Check(key, "Apaleo gives no readable time of change, so the engine keeps no roster.")


def compared(finding: verify.Finding, is_failing: bool) -> Check:
    key, differences = finding.fetched.key, finding.differences
    slots = {person.slot for person in finding.comparison.version.people} | set(differences)
    said = [(str(slot), differences.get(slot, "")) for slot in sorted(slots, key=place)]
    if not differences:
        return Check(key, "Apaleo and the engine agree.", "good", said)
    if finding.fetched.wait:
        edited = "It was edited just now, and may be on its way. Check again."
        return Check(key, edited, "warn", said)
    advice = "Use Fetch again to mend it."
    if finding.comparison.clashes:
        advice = "The engine keeps its first records of a version, so edit it in Apaleo."
    elif is_failing:
        advice = "Its last attempt failed; mend the reason given, then use Fetch again."
    return Check(key, f"Apaleo and the engine differ. {advice}", "bad", said)


def summary(checks: list[Check]) -> Check:
    """A booking is only as well as its reservations."""
    own, *stays = checks
    worst = max(checks, key=lambda check: TONES.index(check.tone))
    if worst is own or worst.tone == "plain":
        return own
    count = sum(stay.tone in ("warn", "bad") for stay in stays)
    need = "needs" if count == 1 else "need"
    return Check(own.key, f"{count} of its reservations {need} attention.", worst.tone)
