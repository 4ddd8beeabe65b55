"""Check now: how one object differs between Apaleo and the engine, in an operator's words."""

from dataclasses import dataclass, field

from connections.access import Clients
from connections.clients.errors import WrongTenant
from sync import fetch, verify
from sync.mapping.versions import Key, Slot
from sync.models import ApaleoObject


@dataclass(frozen=True)
class Check:
    verdict: str
    tone: str = "warn"
    slots: list[tuple[str, str]] = field(default_factory=list)
    """Each slot with how it differs; empty text where it agrees."""


def place(slot: Slot) -> int:
    return -1 if slot.position is None else slot.position


def compare(clients: Clients, key: Key) -> Check:
    tenant = clients.connection.tenant
    tenant.require_current(clients.config)
    # Against another tenant everything would differ, and Fetch again could not mend it.
    if reason := tenant.reason_to_stop(clients.config):
        raise WrongTenant(reason)
    [fetched] = fetch.fetch(clients.apaleo, [key])
    if fetched.failure:
        return Check(f"{fetched.failure}.", "bad")
    if fetched.gone:
        return Check(f"Apaleo has no such {key.type} in this connection's account.")
    if fetched.version is None:
        return Check("It is at none of this connection's properties, so it is not submitted.")
    if not fetched.version.people:
        return Check(
            "Apaleo gives nobody on it, so there is nothing to submit. If it has guests, set the "
            "Apaleo client's personal-data setting to Retrieve."
        )
    findings = verify.examine(clients, [fetched])
    if not findings:
        return Check("Apaleo gives no readable time of change, so the engine keeps no roster.")
    differences = findings[0].differences
    slots = {person.slot for person in fetched.version.people} | set(differences)
    said = [(str(slot), differences.get(slot, "")) for slot in sorted(slots, key=place)]
    if not differences:
        return Check("Apaleo and the engine agree.", "good", said)
    if fetched.wait:
        return Check("It was edited just now, and may be on its way. Check again.", "warn", said)
    advice = "Use Fetch again to mend it."
    if findings[0].comparison.clashes:
        advice = "The engine keeps its first records of a version, so edit it in Apaleo."
    elif ApaleoObject.objects.named(clients.connection, [key]).filter(attempts__gt=0).exists():
        advice = "Its last attempt failed; mend the reason given, then use Fetch again."
    return Check(f"Apaleo and the engine differ. {advice}", "bad", said)
