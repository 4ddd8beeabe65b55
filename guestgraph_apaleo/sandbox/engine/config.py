"""The routes under /config: the matching thresholds and the identifier rules."""

import time

from ..messages import Document, Response
from . import views
from .entities import new_id
from .graph import Graph
from .refusals import refusal
from .rules import Rule

IDENTIFIER_TYPES = ("EMAIL", "PHONE", "LOYALTY_ID", "ID_DOCUMENT", "EXTERNAL_KEY")


def matching(graph: Graph) -> Response:
    bands = {"autoMergeThreshold": graph.auto_merge_threshold, "reviewFloor": graph.review_floor}
    return Response(200, bands | {"reviewThreshold": graph.review_threshold})


def set_matching(graph: Graph, body: Document) -> Response:
    match body:
        case {
            "autoMergeThreshold": int(merge) | float(merge),
            "reviewFloor": int(floor) | float(floor),
            "reviewThreshold": int(threshold),
        } if 0 <= floor <= merge <= 1 and threshold >= 1:
            graph.auto_merge_threshold = merge
            graph.review_floor = floor
            graph.review_threshold = threshold
            return matching(graph)
    raise refusal(400, "Send the whole document, with each threshold in its range")


def rules(graph: Graph) -> Response:
    return Response(200, {"rules": [views.identifier_rule(rule) for rule in graph.rules]})


def add_rule(graph: Graph, body: Document) -> Response:
    match body:
        case {"identifierType": "EMAIL", "matchKind": "EMAIL_DOMAIN", "rule": "MASKED_ALIAS"}:
            pass
        case {"identifierType": "EMAIL", "matchKind": "EMAIL_DOMAIN", "rule": "IGNORE"}:
            pass
        case {"identifierType": kind, "matchKind": "EXACT", "rule": "IGNORE" | "PERFECT_MATCH"} if (
            kind in IDENTIFIER_TYPES
        ):
            pass
        case _:
            raise refusal(400, "A rule is IGNORE, PERFECT_MATCH, or MASKED_ALIAS for a domain")
    value = body.get("value")
    if not (isinstance(value, str) and value.strip()):
        raise refusal(400, "A rule needs a value")

    subject = (body["identifierType"], body["matchKind"], value.strip().lower())
    for existing in graph.rules:
        is_built_in = existing.id is None
        existing_subject = (existing.identifier_type, existing.match_kind, existing.value)
        if not is_built_in and existing_subject == subject:
            raise refusal(409, "The tenant has a rule for this value already")

    rule = Rule(*subject, body["rule"], body.get("note"), new_id(), time.time())
    graph.rules.append(rule)
    return Response(201, views.identifier_rule(rule))


def delete_rule(graph: Graph, id: str) -> Response:
    if all(rule.id != id for rule in graph.rules):
        raise refusal(404, "No such rule")
    graph.rules = [rule for rule in graph.rules if rule.id != id]
    return Response(204)
