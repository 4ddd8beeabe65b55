"""`GET /guests`: who has an identifier. No refusal repeats the value, which is personal."""

from ..messages import Response
from . import views
from .entities import Guest
from .extraction import document_digest, e164, plain_email, trimmed
from .graph import Graph
from .refusals import refusal
from .rules import Identifier

# A document is found only when its type is asked for.
TYPES_BY_DEFAULT = ("EMAIL", "PHONE", "LOYALTY_ID", "EXTERNAL_KEY")


def find(graph: Graph, query: dict[str, str]) -> Response:
    typed = query.get("identifier", "")
    if not typed.strip():
        raise refusal(400, "A lookup needs an identifier")

    guests: dict[str, Guest] = {}
    for identifier in _readings(typed, query.get("type", "").strip()):
        for guest in graph.owners(identifier):
            guests[guest.id] = guest
    return Response(200, {"guests": [views.active_guest(guest) for guest in guests.values()]})


def _readings(typed: str, asked_type: str) -> list[Identifier]:
    kinds = [asked_type] if asked_type else TYPES_BY_DEFAULT
    identifiers = []
    for kind in kinds:
        if value := _normalised(kind, typed):
            identifiers.append((kind, value))
    return identifiers


def _normalised(kind: str, typed: str) -> str | None:
    match kind:
        case "EMAIL":
            return plain_email(typed)
        case "PHONE":
            return e164(typed)
        case "ID_DOCUMENT":
            document_type, _, number = typed.partition(":")
            return document_digest({"type": document_type, "number": number})
        case "LOYALTY_ID" | "EXTERNAL_KEY":
            return trimmed(typed)
    raise refusal(400, "No identifier has this type")
