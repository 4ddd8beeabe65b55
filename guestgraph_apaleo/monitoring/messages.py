"""The words of an alert: plain text, of a size that every chat service takes."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from django.conf import settings
from django.template.defaultfilters import pluralize
from django.urls import get_script_prefix, reverse
from django.utils.text import Truncator

from connections.models import Connection
from connections.templatetags.console import admin_url

PRODUCT = "GuestGraph Apaleo connector"
MOST_CAUSES = 4
# In characters. Discord, the strictest of the common services, takes 2,000 in all.
ROOM_FOR_REASONS = 900
ROOM_FOR_NAMES = 100


class Message(NamedTuple):
    kind: str
    """One of Apprise's notification types."""
    title: str
    body: str


def failing(reasons: Mapping[str, Sequence[str]], since: datetime) -> Message:
    """Connections with the same reasons share a line, and the commonest come first."""
    names_by_cause = defaultdict(list)
    for name in sorted(reasons):
        cause = " ".join(reasons[name])
        names_by_cause[cause].append(name)
    causes = sorted(names_by_cause, key=lambda cause: -len(names_by_cause[cause]))

    shown = causes[:MOST_CAUSES]
    room = ROOM_FOR_REASONS // len(shown)
    lines = [f"FAILING since {stamp(since)}."]
    for cause in shown:
        lines.append(f"{listed(names_by_cause[cause])}: {plain(cause, room)}")

    other_names = [name for cause in causes[MOST_CAUSES:] for name in names_by_cause[cause]]
    if other_names:
        lines.append(f"For other reasons: {listed(other_names)}.")

    title = f"{subject(reasons)} {pluralize(len(reasons), 'is,are')} FAILING"
    return about(reasons, "failure", title, lines)


def recovered(names: Collection[str], since: datetime) -> Message:
    title = f"{subject(names)} {pluralize(len(names), 'has,have')} recovered"
    line = f"No longer FAILING since {stamp(since)}: {listed(sorted(names), ROOM_FOR_REASONS)}."
    return about(names, "success", title, [line])


def trial(by: str) -> Message:
    return about([], "info", "test alert", [f"A test by {plain(by, 150)}. Alerts arrive here."])


def about(names: Collection[str], kind: str, title: str, lines: list[str]) -> Message:
    if settings.PUBLIC_URL:
        path = reverse("admin:index")
        if len(names) == 1:
            path = admin_url(Connection(name=min(names)))
        lines = [*lines, f"{settings.PUBLIC_URL}/{path.removeprefix(get_script_prefix())}"]
    return Message(kind, f"{PRODUCT}: {title}", "\n\n".join(lines))


def subject(names: Collection[str]) -> str:
    """Apprise escapes a body for each service but not a title, so only a plain name goes there."""
    if len(names) == 1 and re.fullmatch(r"\w[\w.-]{0,60}", min(names)):
        return min(names)
    return f"{len(names):,} connection{pluralize(len(names))}"


def listed(names: Sequence[str], room: int = ROOM_FOR_NAMES) -> str:
    shown = [plain(names[0], room)]
    for name in names[1:]:
        if len(", ".join([*shown, name])) > room:
            return f"{', '.join(shown)} and {len(names) - len(shown):,} more"
        shown.append(plain(name, room))
    return ", ".join(shown)


def plain(text: str, room: int) -> str:
    """One line of at most `room` characters, in which no `@` mentions anybody in a chat."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    return Truncator(printable.replace("@", "\N{FULLWIDTH COMMERCIAL AT}")).chars(room)


def stamp(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
