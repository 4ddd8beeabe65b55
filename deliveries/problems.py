"""Refusals as problem details, for the webhook and the ops API."""

from django.http import JsonResponse

KINDS = {
    401: ("unauthorized", "Unauthorized"),
    404: ("not-found", "Not found"),
    409: ("run-in-progress", "Run in progress"),
    413: ("payload-too-large", "Payload too large"),
    500: ("internal-error", "Internal error"),
    502: ("apaleo-unreachable", "Apaleo unreachable"),
    503: ("internal-error", "Internal error"),
}
NOT_FOUND = "There is nothing at this address."
TRY_LATER = "The request could not be served. Try again later."


def problem(
    status: int, detail: str, kind: tuple[str, str] | None = None, **members: object
) -> JsonResponse:
    slug, title = kind or KINDS.get(status, ("invalid-request", "Invalid request"))
    body = {
        "type": f"https://guestgraph.io/problems/#{slug}",
        "title": title,
        "status": status,
        "detail": detail,
        **members,
    }
    response = JsonResponse(body, status=status, content_type="application/problem+json")
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def not_allowed(allowed: str) -> JsonResponse:
    refusal = problem(405, f"This address takes only {allowed}.")
    refusal["Allow"] = allowed
    return refusal
