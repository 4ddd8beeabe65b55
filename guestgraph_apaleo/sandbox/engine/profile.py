"""A guest's profile, kept up record by record so that reading it costs the same for any guest."""

from ..messages import Document

# A record's own timestamp, then the time of its receipt.
Age = tuple[float, float]


class Profile:
    """Each member is the newest record's that fills it. A relay alias never replaces an email."""

    def __init__(self) -> None:
        self._members: dict[str, tuple[Age, object]] = {}
        self._alias: tuple[Age, object] | None = None

    def add(self, extracted: Document, age: Age) -> None:
        is_masked = extracted.get("emailMasked") is True
        for name, value in extracted.items():
            if name == "emailMasked" or _is_blank(value):
                continue
            if name == "email" and is_masked:
                if self._alias is None or self._alias[0] <= age:
                    self._alias = (age, value)
            elif name not in self._members or self._members[name][0] <= age:
                self._members[name] = (age, value)

    def document(self) -> Document:
        profile: Document = {name: value for name, (_, value) in self._members.items()}
        if self._alias and "email" not in profile:
            profile["email"] = self._alias[1]
            profile["emailMasked"] = True
        return profile


def _is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None
