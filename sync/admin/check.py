"""Check now: how objects differ between Apaleo and the engine, in an operator's words."""

from dataclasses import dataclass, field

from connections.access import Clients
from connections.clients.errors import WrongTenant
from sync import fetch
from sync.fetch import Fetched
from sync.mapping.versions import BOOKING, RESERVATION, Key, Slot
from sync.models import ApaleoObject
from sync.tenant import verify

# From best to worst.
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
    if tenant.reason_to_stop:
        raise WrongTenant(tenant.reason_to_stop)

    reads = fetch.fetch(clients.apaleo, [key])
    if key.type == BOOKING and reads[0].version:
        ids = [stay.get("id") for stay in reads[0].version.context.get("reservations", [])]
        keys = [Key(RESERVATION, one) for one in ids if isinstance(one, str)]
        reads += fetch.fetch(clients.apaleo, keys)

    findings = {finding.fetched.key: finding for finding in verify.examine(clients, reads)}
    rows = ApaleoObject.objects.named(clients.connection, findings)
    failing_keys = rows.filter(attempts__gt=0).as_keys()

    checks = []
    for fetched in reads:
        if fetched.key in findings:
            is_failing = fetched.key in failing_keys
            checks.append(compared(findings[fetched.key], is_failing))
        else:
            checks.append(passed_over(fetched))
    return checks


def passed_over(fetched: Fetched) -> Check:
    """Why there is nothing to compare."""
    key = fetched.key
    version = fetched.version

    if fetched.failure:
        return Check(key, f"{fetched.failure}.", "bad")
    if fetched.gone:
        verdict = f"Apaleo has no such {key.type} in this connection's account."
        return Check(key, verdict, "warn", is_gone=True)
    if version is None:
        return Check(key, "It is at none of this connection's properties, so it is not sent.")
    if not version.people:
        return Check(
            key,
            "Apaleo gives nobody on it, so there is nothing to send. If it has guests, set the "
            "Apaleo client's personal-data setting to Retrieve.",
            "warn",
        )
    if version.instant:
        return Check(key, "Because of an erasure, nobody on it is sent.")
    return Check(key, "Apaleo gives no readable time of change, so it cannot be compared.")


def compared(finding: verify.Finding, is_failing: bool) -> Check:
    key = finding.fetched.key
    differences = finding.differences
    slots = {person.slot for person in finding.comparison.version.people}
    slots.update(differences)

    slot_lines = []
    for slot in sorted(slots, key=place):
        slot_lines.append((str(slot).capitalize(), differences.get(slot, "")))

    if not differences:
        return Check(key, "Apaleo and the engine agree.", "good", slot_lines)
    if finding.fetched.wait:
        edited = "It was edited just now, and may be on its way. Check again."
        return Check(key, edited, "warn", slot_lines)

    if finding.comparison.clashes:
        advice = "The engine keeps its first records of a version, so edit it in Apaleo."
    elif is_failing:
        advice = "Its last attempt failed; fix the reason shown, then use Fetch again."
    else:
        advice = "Use Fetch again to send it."
    return Check(key, f"Apaleo and the engine differ. {advice}", "bad", slot_lines)


def summary(checks: list[Check]) -> Check:
    """The object's own check, unless one of a booking's reservations is in a worse state."""
    object_check, *reservation_checks = checks
    worst = max(checks, key=lambda check: TONES.index(check.tone))
    if worst is object_check or worst.tone == "plain":
        return object_check

    count = sum(check.tone in ("warn", "bad") for check in reservation_checks)
    need = "needs" if count == 1 else "need"
    return Check(object_check.key, f"{count} of its reservations {need} attention.", worst.tone)
