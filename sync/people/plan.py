"""What each record of a version is sent with, and what is kept from it."""

from dataclasses import dataclass
from enum import StrEnum

from sync.mapping.documents import Document
from sync.mapping.records import Carried, Kind, stored_withheld
from sync.mapping.versions import Slot
from sync.people.contacts import Identifier, contacts_of_payload
from sync.people.details import Details
from sync.people.entries import Entry
from sync.people.guests import Guest
from sync.people.same import Aspect


class Reason(StrEnum):
    SHARED = "SHARED"
    PLACEHOLDER = "PLACEHOLDER"
    FILLER = "FILLER"
    RELAY = "RELAY"
    INVALID = "INVALID"
    IGNORED = "IGNORED"


@dataclass(frozen=True, repr=False)
class Withholding:
    kind: Kind
    reason: Reason
    holder: Guest | None = None
    difference: Aspect | None = None
    """Why the person is not the holder."""
    is_sent: bool = False
    """The payload has it as typed, where it joins nobody: a masked alias, or an invalid phone."""
    identifier: Identifier | None = None

    @property
    def holder_id(self) -> str:
        return self.holder.current.id if self.holder else ""


@dataclass(frozen=True, repr=False)
class PlannedRecord:
    entry: Entry
    carried: Carried
    withheld: list[Withholding]
    identifiers: list[Identifier]
    joined_ids: list[str]
    """The guests in the engine whom it joins."""
    guest: Guest
    earlier_record_ids: list[str]
    """This person's records on earlier versions of the object."""
    is_new_to_circles: bool
    """It was looked for in a circle, and makes a new guest there."""


Plan = dict[Slot, PlannedRecord]


def withheld_from_payload(payload: Document) -> list[Withholding]:
    """What a stored record was sent without. It does not say who has those contacts."""
    is_named = Details.of_payload(payload).is_named
    kinds = stored_withheld(payload)
    withheld = []
    for contact in contacts_of_payload(payload).values():
        is_flawed = contact.is_relay_alias or not (contact.value or payload.get("phone"))
        if contact.kind not in kinds and not is_flawed:
            continue
        if contact.is_filler:
            reason = Reason.FILLER
        elif not contact.value and contact.kind not in kinds:
            reason = Reason.INVALID
        elif not is_named:
            reason = Reason.PLACEHOLDER
        elif contact.is_relay_alias:
            reason = Reason.RELAY
        else:
            reason = Reason.SHARED
        withheld.append(Withholding(contact.kind, reason))
    return withheld
