"""Turns what a view raises into problem details."""

from typing import Any, cast

from django.http import Http404, HttpResponse
from rest_framework.exceptions import APIException, MethodNotAllowed, ValidationError

from connections.clients.errors import Failure, Outdated, Paused, RemoteError, Side, Stopped
from deliveries.problems import NOT_FOUND, problem
from sync.erasure.erase import MergedAway
from sync.erasure.find import NoOneGuest
from sync.guest_ids.feed import BadCursor, CursorExpired
from sync.guest_ids.splits import NotOffered
from sync.guest_ids.spool import NoRoom
from sync.runs.lifecycle import RunInProgress


def as_problem(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """None leaves the error to Django, which logs it and answers without the cause."""
    match error:
        case Http404():
            return problem(404, NOT_FOUND)
        case RunInProgress():
            return problem(409, str(error), runId=error.run.id)
        case Outdated():
            return problem(409, f"{error}.", ("outdated-configuration", "Outdated configuration"))
        case Paused():
            return problem(409, f"{error}.", ("connection-paused", "Connection paused"))
        case NoOneGuest():
            return problem(404, f"{error}.")
        case MergedAway():
            kind = ("guest-merged", "Guest merged")
            return problem(409, f"{error}.", kind, guestId=error.survivor)
        case NotOffered():
            kind = ("guest-not-offered", "Guest not offered")
            return problem(409, f"{error}.", kind, currentGuestIds=error.guest_ids)
        case Stopped():
            return problem(409, f"{Failure.of(error).reason}.", ("conflict", "Conflict"))
        case BadCursor():
            return problem(400, "cursor: It is not one of this list.")
        case CursorExpired():
            return problem(410, f"{error}.", ("cursor-expired", "Cursor expired"))
        case NoRoom():
            refusal = problem(503, str(error), ("export-unavailable", "Export unavailable"))
            refusal["Retry-After"] = error.retry_after
            return refusal
        case RemoteError(side=Side.ENGINE):
            return problem(502, str(error), ("engine-unreachable", "Engine unreachable"))
        case RemoteError():
            return problem(502, str(error))
        case MethodNotAllowed():
            return problem(405, "This address does not take that method.")
        case ValidationError():
            faults = cast(dict[str, list[str]], error.detail)
            sentences = [f"{name}: {reasons[0]}" for name, reasons in faults.items()]
            return problem(400, " ".join(sentences))
        case APIException():
            return problem(error.status_code, str(error.detail))
    return None
