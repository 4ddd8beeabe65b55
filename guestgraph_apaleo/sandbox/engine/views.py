"""The engine's JSON for results, problems, guests, records and source objects."""

from collections.abc import Sequence
from http import HTTPStatus

from ..clock import read_instant, spell
from ..messages import Document
from ..oracle import Slot
from .entities import EXACT_MATCHER, Event, Guest, Hop, Record, Review
from .extraction import ObjectKey
from .graph import Graph
from .rules import Identifier, Rule


def problem(status: int, kind: str, detail: str) -> Document:
    return {
        "type": f"https://guestgraph.io/problems/{kind}",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
    }


def result(
    key: object,
    status: str,
    record_id: str | None = None,
    guest_id: str | None = None,
    flagged: bool = False,
    reviews: Sequence[str] = (),
) -> Document:
    return {
        "externalKey": key,
        "sourceRecordId": record_id,
        "guestId": guest_id,
        "status": status,
        "needsReview": flagged,
        "pendingReviewIds": reviews,
        "problem": None,
    }


def refused(key: object, status: int, detail: str) -> Document:
    kind = "invalid-record" if status == 400 else "internal-error"
    return result(key, "ERROR") | {"problem": problem(status, kind, detail)}


def slot(record: Record) -> Slot:
    place = record.body["sourceObject"]
    return place["role"], place.get("position")


def active_guest(guest: Guest) -> Document:
    return {
        "id": guest.id,
        "profile": guest.profile.document(),
        "identifiers": [_identifier(identifier) for identifier in sorted(guest.identifiers)],
        "recordCount": len(guest.records),
        "createdAt": spell(guest.created),
        "updatedAt": spell(guest.updated),
    }


def retired_guest(graph: Graph, id: str) -> Document:
    current_ids, hops = graph.follow(id)
    if not current_ids:
        status = "RETIRED"
    elif len(current_ids) == 1:
        status = "MERGED"
    else:
        status = "SPLIT"

    return {
        "id": id,
        "status": status,
        "currentGuestIds": current_ids,
        "retiredAt": spell(hops[0].at),
        "hops": [_hop(hop) for hop in hops],
    }


def source_record(record: Record) -> Document:
    return {
        "id": record.id,
        "sourceSystem": record.body["sourceSystem"],
        "externalKey": record.body["externalKey"],
        "payload": record.body["payload"],
        "identifiers": [_identifier(identifier) for identifier in record.found.identifiers],
        "recordTimestamp": _in_utc(record.body.get("recordTimestamp")),
        "needsReview": bool(record.found.flaws),
        "needsReviewReasons": record.found.flaws,
        "receivedAt": spell(record.stored_at),
    }


def source_object(graph: Graph, key: ObjectKey) -> Document:
    roster = graph.roster(key)
    records = sorted(graph.objects[key], key=lambda record: record.found.version)
    place = roster[0].body["sourceObject"]
    return {
        "sourceSystem": key[0],
        "objectType": key[1],
        "objectId": key[2],
        "currentVersion": spell(roster[0].found.version),
        "businessStart": _in_utc(place.get("businessStart")),
        "businessEnd": _in_utc(place.get("businessEnd")),
        "roster": [_roster_entry(record) for record in roster],
        "observations": [_observation(record) for record in records],
    }


def match_review(graph: Graph, review: Review) -> Document:
    candidate_id = review.candidate_id
    while candidate_id in graph.retired:
        hop = graph.retired[candidate_id]
        if hop.kind != "MERGE":
            break
        (candidate_id,) = hop.successors

    return {
        "id": review.id,
        "status": review.status,
        "sourceRecordId": review.record.id,
        "candidateGuestId": candidate_id,
        "identifier": _identifier(review.doubt.identifier),
        "reason": review.doubt.reason,
        "matcherName": review.doubt.matcher,
        "confidence": review.doubt.confidence,
        "createdAt": spell(review.record.stored_at),
        "decidedAt": None,
        "actor": None,
        "decisionEventId": None,
    }


def event(event: Event) -> Document:
    return {
        "id": event.id,
        "kind": event.kind,
        "guestId": event.guest_id,
        "absorbedGuestIds": list(event.absorbed_ids),
        "sourceRecordIds": list(event.record_ids),
        "matcherName": EXACT_MATCHER,
        "confidence": 1.0,
        "evidence": {},
        "excludedGuestIds": [],
        "actor": {"type": "SYSTEM", "id": EXACT_MATCHER},
        "createdAt": spell(event.at),
    }


def identifier_rule(rule: Rule) -> Document:
    return {
        "id": rule.id,
        "identifierType": rule.identifier_type,
        "matchKind": rule.match_kind,
        "value": rule.value,
        "rule": rule.effect,
        "note": rule.note,
        "builtin": rule.id is None,
        "createdAt": None if rule.created is None else spell(rule.created),
    }


def _hop(hop: Hop) -> Document:
    return {
        "retiredGuestId": hop.guest_id,
        "kind": hop.kind,
        "eventId": hop.event_id,
        "at": spell(hop.at),
        "successorGuestIds": hop.successors,
    }


def _observation(record: Record) -> Document:
    timestamp = _in_utc(record.body.get("recordTimestamp")) or spell(record.stored_at)
    return {
        **_roster_entry(record),
        "objectVersion": spell(record.found.version),
        "extracted": record.extracted(),
        "recordTimestamp": timestamp,
        "needsReview": bool(record.found.flaws),
    }


def _roster_entry(record: Record) -> Document:
    role, position = slot(record)
    ids = {"guestId": record.guest_id, "sourceRecordId": record.id}
    return {"role": role, "position": position, **ids}


def _identifier(identifier: Identifier) -> Document:
    return {"type": identifier[0], "value": identifier[1]}


def _in_utc(text: object) -> str | None:
    instant = read_instant(text)
    return None if instant is None else spell(instant)
