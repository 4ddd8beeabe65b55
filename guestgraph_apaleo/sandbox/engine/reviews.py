"""A steward's routes: the queue of reviews, a decision, and the do-not-merge rules."""

from ..clock import spell
from ..messages import Document, Response
from . import views
from .graph import Graph
from .refusals import refusal

LARGEST_PAGE = 200


def page(graph: Graph, query: dict[str, str]) -> Response:
    status = query.get("status", "PENDING")
    limit = _limit(query)
    if status not in ("PENDING", "CONFIRMED", "REJECTED"):
        raise refusal(400, "No review has this status")

    queue = list(graph.reviews.values())
    later = queue
    if cursor := query.get("cursor"):
        if cursor not in graph.reviews:
            raise refusal(400, "The cursor is not one that a page gave")
        later = queue[list(graph.reviews).index(cursor) + 1 :]
    later = [review for review in later if review.status == status]
    shown = later[:limit]
    body = {
        "reviews": [views.match_review(graph, review) for review in shown],
        "total": sum(review.status == status for review in queue),
        "nextCursor": shown[-1].id if len(later) > len(shown) else None,
    }
    return Response(200, body)


def decide(graph: Graph, id: str, body: Document) -> Response:
    review = graph.reviews.get(id)
    if review is None:
        raise refusal(404, "No such review")
    if body.get("decision") not in ("CONFIRM", "REJECT"):
        raise refusal(400, "The decision is CONFIRM or REJECT")
    if review.status != "PENDING":
        raise refusal(409, "This review is decided already", "review-already-decided")

    if body["decision"] == "CONFIRM":
        review.status = "CONFIRMED"
    else:
        review.status = "REJECTED"

    candidates, _ = graph.follow(review.candidate_id)
    owner_id = review.record.guest_id
    if candidates and owner_id in graph.guests and owner_id != candidates[0]:
        if review.status == "CONFIRMED":
            graph.merge(candidates[0], owner_id, "REVIEW_CONFIRM")
        else:
            other_ids = [record.id for record in graph.guests[candidates[0]].records]
            graph.keep_apart(review.record.id, other_ids, "REVIEW_REJECT")
    return Response(200, views.match_review(graph, review))


def negative_rules(graph: Graph, query: dict[str, str]) -> Response:
    newest_first = graph.negative_rules[::-1]
    start = int(query.get("cursor", "0"))
    end = start + _limit(query)

    rules = []
    for rule in newest_first[start:end]:
        first, second = sorted(rule.record_ids)
        made = {"origin": rule.origin, "createdAt": spell(rule.at)}
        rules.append({"id": rule.id, "recordA": first, "recordB": second, **made})
    next_cursor = str(end) if end < len(newest_first) else None
    return Response(200, {"rules": rules, "total": len(newest_first), "nextCursor": next_cursor})


def _limit(query: dict[str, str]) -> int:
    limit = query.get("limit", "50")
    if not (limit.isdecimal() and 1 <= int(limit) <= LARGEST_PAGE):
        raise refusal(400, f"The limit is 1 to {LARGEST_PAGE}")
    return int(limit)
