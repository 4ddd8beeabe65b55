"""The routes under /match-reviews: the queue, and a steward's decision."""

from ..messages import Document, Response
from . import views
from .graph import Graph
from .refusals import refusal

LARGEST_PAGE = 200


def page(graph: Graph, query: dict[str, str]) -> Response:
    status = query.get("status", "PENDING")
    limit = query.get("limit", "50")
    if status not in ("PENDING", "CONFIRMED", "REJECTED"):
        raise refusal(400, "No review has this status")
    if not (limit.isdecimal() and 1 <= int(limit) <= LARGEST_PAGE):
        raise refusal(400, f"The limit is 1 to {LARGEST_PAGE}")

    queue = list(graph.reviews.values())
    later = queue
    if cursor := query.get("cursor"):
        if cursor not in graph.reviews:
            raise refusal(400, "The cursor is not one that a page gave")
        later = queue[list(graph.reviews).index(cursor) + 1 :]
    later = [review for review in later if review.status == status]
    shown = later[: int(limit)]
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
    if review.status == "CONFIRMED" and candidates and review.record.guest_id in graph.guests:
        graph.merge(candidates[0], review.record.guest_id, "REVIEW_CONFIRM")
    return Response(200, views.match_review(graph, review))
