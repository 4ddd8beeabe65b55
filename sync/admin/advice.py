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
    Reason.INVALID.value: "Correct the number in Apaleo, with a plus and its country code.",
    Reason.IGNORED.value: "Enter the guest's own {kind} in Apaleo.",
}
IF_TWO_PEOPLE = "If it is someone else's, enter this guest's own {kind} in Apaleo."
# The booker is often a copy of the guest, and keeps a wrong entry alive until it is mended too.
WHERE_WRONG = "wherever it is wrong, on the booking too."
# A title, a middle initial and an address are not among what sends an entry again.
SENDS_NOTHING = (
    "That alone sends nothing, so in the same edit add a missing birth date or phone, or retype "
    "a name in other capitals."
)
SAME_BIRTH_DATE = "enter the birth date on one of that guest's stays, and then on this one."
IF_ONE_PERSON = {
    Aspect.FIRST_NAME.value: f"correct the first name {WHERE_WRONG}",
    Aspect.SURNAME.value: (
        f"correct the last name {WHERE_WRONG} If both names are right, {SAME_BIRTH_DATE}"
    ),
    Aspect.BIRTH_DATE.value: f"correct the birth date {WHERE_WRONG}",
    Aspect.SEX.value: f"correct the title or gender {WHERE_WRONG} {SENDS_NOTHING}",
    Aspect.MIDDLE_NAME.value: f"correct the middle name or initial {WHERE_WRONG} {SENDS_NOTHING}",
    Aspect.GENERATION.value: "write the name as on their other stays, on the booking too.",
    Aspect.DOCUMENT.value: "correct the document's number.",
    Aspect.ADDRESS.value: SAME_BIRTH_DATE,
    Aspect.TOO_VAGUE.value: (
        f"write the first and last name in full. Where both are in full already, {SAME_BIRTH_DATE}"
    ),
    Aspect.SAME_ROOM.value: "remove the second entry.",
    Aspect.MANY_SHARE_IT.value: SAME_BIRTH_DATE,
}
IF_HOLDER_HAS_NO_STAY = (
    "The guest who has it is on no stay here, but from another system or an earlier version. "
    "Correct this entry if it is wrong. If it is right, the desk can do nothing."
)


def explain(row: WithheldContact) -> str:
    if row.is_with_holder:
        return "It was withheld when this was sent. They have become one guest since"
    if row.reason != Reason.SHARED or not row.difference:
        return row.get_reason_display()
    if row.difference == Aspect.SPENT:
        return f"They are one person, but {row.get_difference_display()}"
    return f"They count as two people: {row.get_difference_display()}"


def advise(row: WithheldContact) -> str:
    kind = row.get_kind_display()
    if row.is_with_holder or row.difference == Aspect.SPENT:
        return "Nothing."
    if row.reason in BY_REASON:
        return BY_REASON[row.reason].format(kind=kind)

    advice = IF_TWO_PEOPLE.format(kind=kind)
    if row.difference and not row.is_holder_on_a_stay:
        advice += f" {IF_HOLDER_HAS_NO_STAY}"
    elif row.difference in IF_ONE_PERSON:
        advice += f" If they are one person, {IF_ONE_PERSON[row.difference]}"
    return advice
