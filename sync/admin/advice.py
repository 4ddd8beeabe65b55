"""What the front desk can do about a withheld contact.

Only a change to a name, email, phone, birth date or id document sends an entry again.
"""

from sync.models import WithheldContact
from sync.people.plan import Reason
from sync.people.same import Aspect

BY_REASON = {
    Reason.PLACEHOLDER.value: "Enter the guest's name in Apaleo once it is known.",
    Reason.FILLER.value: "Enter the guest's real {kind} in Apaleo, if there is one.",
    Reason.RELAY.value: "Ask the guest for their own email at check-in, and enter it in Apaleo.",
}
IF_TWO_PEOPLE = "If it is someone else's, enter this guest's own {kind} in Apaleo."
IF_ONE_PERSON = {
    Aspect.FIRST_NAME.value: "If they are one person, correct the first name.",
    Aspect.SURNAME.value: (
        "If they are one person, correct the last name. A change to the second last name alone "
        "sends nothing."
    ),
    Aspect.BIRTH_DATE.value: "If they are one person, correct the birth date.",
    Aspect.SEX.value: (
        "If they are one person, correct the title or gender. That alone sends nothing, so add a "
        "missing birth date or phone in the same edit."
    ),
    Aspect.MIDDLE_NAME.value: (
        "If they are one person, correct the middle name. A change to the middle initial alone "
        "sends nothing, so add a missing birth date or phone in the same edit."
    ),
    Aspect.GENERATION.value: "If they are one person, write the name as on their other stays.",
    Aspect.DOCUMENT.value: "If they are one person, correct the document's number.",
    Aspect.TOO_VAGUE.value: "If they are one person, write the first and last name in full.",
    Aspect.SAME_ROOM.value: "If one person was entered twice, remove the second entry.",
}


def explain(row: WithheldContact) -> str:
    if row.reason != Reason.SHARED or not row.difference:
        return row.get_reason_display()
    return f"They count as two people: {row.get_difference_display()}"


def advise(row: WithheldContact) -> str:
    kind = row.get_kind_display()
    if row.reason in BY_REASON:
        return BY_REASON[row.reason].format(kind=kind)

    sentences = [IF_TWO_PEOPLE.format(kind=kind)]
    if row.difference in IF_ONE_PERSON:
        sentences.append(IF_ONE_PERSON[row.difference])
    return " ".join(sentences)
