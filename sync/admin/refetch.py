"""Fetch again: process an object now, and tell what came of it."""

from collections.abc import Iterator
from typing import NamedTuple

from django.contrib import messages

from connections.access import Clients
from sync.admin.check import compare
from sync.mapping.versions import Key
from sync.models import ApaleoObject
from sync.submit.path import Submission
from sync.tenant import verify


class Outcome(NamedTuple):
    key: Key
    level: int
    text: str


def fetch_again(clients: Clients, key: Key) -> Iterator[Outcome]:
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
            yield Outcome(check.key, messages.WARNING, text)
        elif check.tone != "good" or check.key in unsettled:
            to_fetch.append(check)

    for check in to_fetch:
        if check.is_gone and check.key not in stored:
            # A mistyped id must leave no row behind.
            yield Outcome(check.key, messages.WARNING, check.verdict)
        else:
            yield outcome_of(verify.fetch_again(clients, check.key), check.key)


def outcome_of(submission: Submission, key: Key) -> Outcome:
    if key in submission.failed:
        return Outcome(key, messages.ERROR, f"{submission.failed[key]}. It will be retried.")
    if key in submission.decisions.deferred:
        text = (
            "It was edited just now, or another stay with the same email, phone or document is "
            "being sent. The connector reads it again in a moment."
        )
        return Outcome(key, messages.WARNING, text)

    sent = submission.stored.get(key)
    if sent:
        if sent.outgoing.clashes:
            text = (
                "The engine already has other people for this version, and keeps them. "
                "Edit it in Apaleo to make a new version."
            )
            return Outcome(key, messages.ERROR, text)
        if all(result.status == "DUPLICATE_IGNORED" for result in sent.results):
            text = "The engine had these records already, and dropped them as duplicates."
            return Outcome(key, messages.WARNING, text)
        return Outcome(key, messages.SUCCESS, "Fetched, and sent to the engine.")

    row = ApaleoObject.objects.named(submission.clients.connection, [key]).first()
    if row and row.state not in (row.State.SUBMITTED, row.State.ADOPTED):
        return Outcome(key, messages.INFO, f"Nothing was sent. {row.get_state_display()}.")
    return Outcome(key, messages.INFO, "Nothing was sent. The engine has these people already.")
