"""Who is on an object, read from Apaleo's side and from the engine's into one comparable shape."""

from .messages import Document

Slot = tuple[str, int | None]
# An object's type and id, and a slot on it.
Place = tuple[str, str, Slot]
# The same in one version, which is given as epoch seconds.
VersionedPlace = tuple[str, str, Slot, float]
Person = tuple[str, ...]

FIELDS = (
    "firstName",
    "lastName",
    "email",
    "phone",
    "birthDate",
    "identificationType",
    "identificationNumber",
)


def entries_on(kind: str, document: Document) -> dict[Slot, object]:
    entries: dict[Slot, object]
    if kind == "booking":
        entries = {("BOOKER", None): document.get("booker")}
    else:
        entries = {("PRIMARY_GUEST", None): document.get("primaryGuest")}
        for position, guest in enumerate(document.get("additionalGuests") or []):
            entries["ADDITIONAL_GUEST", position] = guest
    return entries


def people_on(kind: str, document: Document) -> dict[Slot, Person]:
    people = {}
    for slot, entry in entries_on(kind, document).items():
        if isinstance(entry, dict) and _has_value(entry):
            people[slot] = _person(entry)
    return people


def person_in(payload: Document) -> Person:
    """Apaleo's own values, whether they travelled as identifiers, rewritten or withheld."""
    rest = payload.get("person") or {}
    # What is under `person` is as it was typed, so it wins.
    entry = {**payload, **rest, **rest.get("withheld", {})}
    entry.setdefault("birthDate", entry.get("birthdate"))
    if paper := payload.get("idDocument"):
        entry["identificationNumber"] = paper["number"]
        entry["identificationType"] = paper.get("type", rest.get("identificationType"))
    return _person(entry)


def _person(entry: Document) -> Person:
    return tuple(_text(entry.get(field)) for field in FIELDS)


def _text(value: object) -> str:
    return "" if value is None else str(value).replace("\0", "").strip()


def _has_value(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_has_value, value.values()))
    if isinstance(value, list):
        return any(map(_has_value, value))
    return bool(_text(value))
