"""What the commands call a person's place on a reservation or booking."""

from sync.mapping.versions import Slot


def role_name(slot: Slot) -> str:
    """Such as "booker" or "additional guest 1". It counts from 1, as people do."""
    name = slot.role.lower().replace("_", " ")
    if slot.position is None:
        return name
    return f"{name} {slot.position + 1}"
