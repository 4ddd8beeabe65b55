"""Fetch again: process an object now, and tell what came of it."""

from collections.abc import Iterator

from django.contrib import messages

from connections.access import Clients
from sync.admin.check import compare
from sync.mapping.versions import Key
from sync.models import ApaleoObject
from sync.submit.path import Submission
from sync.tenant import verify


def fetch_again(clients: Clients, key: Key) -> Iterator[tuple[Key, int, str]]:
    """The object, and then those reservations of a booking that are not as they should be."""
    checks = compare(clients, key)
    rows = ApaleoObject.objects.named(clients.connection, [check.key for check in checks])
    stored = rows.as_keys()
    unsettled = rows.unsettled().as_keys()
    dismissed = rows.dismissed().as_keys()

    object_check, *reservation_checks = checks
    to_fetch = [object_check]
    for check in reservation_checks:
        if check.key in dismissed:
            text = "It is dismissed, and was left alone. To send it, open it and press Take back."
            yield check.key, messages.WARNING, text
        elif check.tone != "good" or check.key in unsettled:
            to_fetch.append(check)

    for check in to_fetch:
        if check.is_gone and check.key not in stored:
            # A mistyped id must leave no row behind.
            yield check.key, messages.WARNING, check.verdict
        else:
            yield check.key, *outcome_of(verify.fetch_again(clients, check.key), check.key)


def outcome_of(submission: Submission, key: Key) -> tuple[int, str]:
    """A message's level and text."""
    if key in submission.failed:
        return messages.ERROR, f"{submission.failed[key]}. It will be retried."
    if key in submission.decisions.deferred:
        text = (
            "It was edited just now, or another stay with the same email, phone or document is "
            "being sent. The connector reads it again in a moment."
        )
        return messages.WARNING, text

    sent = submission.stored.get(key)
    if sent:
        if sent.outgoing.clashes:
            text = (
                "The engine already has other people for this version, and keeps them. "
                "Edit it in Apaleo to make a new version."
            )
            return messages.ERROR, text
        if all(result.status == "DUPLICATE_IGNORED" for result in sent.results):
            text = "The engine had these records already, and dropped them as duplicates."
            return messages.WARNING, text
        return messages.SUCCESS, "Fetched, and sent to the engine."

    row = ApaleoObject.objects.named(submission.clients.connection, [key]).first()
    if row and row.state not in (row.State.SUBMITTED, row.State.ADOPTED):
        return messages.INFO, f"Nothing was sent. {row.get_state_display()}."
    return messages.INFO, "Nothing was sent. The engine has these people already."
