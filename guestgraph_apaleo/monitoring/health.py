"""Judges a connection's status. Each reason says what is wrong and what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.template.defaultfilters import pluralize

from connections.clients.errors import Outdated
from connections.models import Connection, Subscription
from sync.owing import older
from sync.runs.lifecycle import CANCELLED

if TYPE_CHECKING:
    from guestgraph_apaleo.monitoring.status import ConnectionStatus

STATES = OK, WARNING, FAILING = "OK", "WARNING", "FAILING"
Findings = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Health:
    state: str
    reasons: list[str]
    """The worst first."""


def judge(status: "ConnectionStatus") -> Health:
    found = [
        *of_setup(status.connection),
        *of_tenant(status.connection),
        *of_subscription(status.connection.subscription),
        *of_deliveries(status),
        *of_walks(status),
        *of_runs(status),
        *of_objects(status),
    ]
    found.sort(key=lambda finding: -STATES.index(finding[0]))
    return Health(found[0][0] if found else OK, [reason for _, reason in found])


def of_setup(connection: Connection) -> Findings:
    if connection.account_check == Connection.AccountCheck.MISMATCH:
        yield (
            FAILING,
            (
                f"The credentials do not belong to the account {connection.account}, so nothing is "
                "submitted. Correct the connections file and restart."
            ),
        )
    if connection.account_check == Connection.AccountCheck.FORBIDDEN:
        yield (
            WARNING,
            (
                "Apaleo forbids reading the account, so the credentials could belong to another. "
                "Allow the client to read it."
            ),
        )
    if connection.unknown_property_ids:
        yield (
            FAILING,
            (
                f"The account has no property {', '.join(connection.unknown_property_ids)}. "
                "Correct apaleoPropertyIds and restart."
            ),
        )


def of_tenant(connection: Connection) -> Findings:
    tenant, config = connection.tenant, connection.config
    if tenant.outdates(config):
        yield FAILING, f"{Outdated()}."
    elif reason := tenant.reason_to_stop(config):
        yield FAILING, f"{reason}."
    elif tenant.lacks_objects:
        yield (
            WARNING,
            "The tenant lacks some objects that were submitted, and no run sends them again. "
            "`verify` lists them, and `verify --repair` sends them.",
        )
    if tenant.is_rebuilding:
        yield WARNING, "The contact digests are being rebuilt. Submissions go on after that."
    if tenant.keeps_queueing_reviews:
        yield (
            WARNING,
            f"Its records keep queueing reviews in the engine: {tenant.recent_reviews:,} within a "
            "day. Regular guests have probably passed the tenant's reviewThreshold; "
            f"`preview {connection} --set-threshold` raises it.",
        )


def of_subscription(subscription: Subscription) -> Findings:
    cause = f" ({subscription.reason})" if subscription.reason else ""
    match subscription.state:
        case Subscription.State.MISSING:
            yield (
                FAILING,
                (
                    f"There is no subscription{cause}. Check that Apaleo can reach "
                    "CONNECTOR_PUBLIC_URL, then restore it."
                ),
            )
        case Subscription.State.REMOVED:
            yield (
                WARNING,
                "An operator removed the subscription. Restore it to get changes at once.",
            )
        case Subscription.State.UNKNOWN:
            yield WARNING, f"The subscription is not confirmed{cause}. Restore it to check it now."


def of_deliveries(status: "ConnectionStatus") -> Findings:
    inbox = status.connection.inbox
    if status.silent_clusters:
        yield (
            FAILING,
            (
                f"The workers for {' and '.join(status.silent_clusters)} are silent. "
                "Start `serve`, or read its log."
            ),
        )
    connection = status.connection
    if inbox.failures and not connection.tenant.reason_to_stop(connection.config):
        yield (
            FAILING if inbox.failures > 2 else WARNING,
            (f"Deliveries are paused: {inbox.pause_reason}. They go on once that is mended."),
        )
    if older(status.oldest_pending_at, timedelta(minutes=5)):
        long = older(status.oldest_pending_at, timedelta(hours=1))
        yield (
            FAILING if long else WARNING,
            (
                f"A delivery has waited for over {'an hour' if long else 'five minutes'}. "
                "Read the reason on the pending deliveries, then retry or dismiss them."
            ),
        )


def of_walks(status: "ConnectionStatus") -> Findings:
    connection = status.connection
    if connection.last_walk_error and not status.walk:
        yield (
            WARNING if connection.last_walk_error.startswith(CANCELLED) else FAILING,
            (
                f"The last walk did not complete: {connection.last_walk_error}. "
                "Start it again, or wait for the next reconciliation."
            ),
        )
    elif not connection.last_full_sync_at and not status.walk:
        yield WARNING, "No full sync has completed yet. Start one."
    elif older(connection.last_walk_ended_at, settings.RECONCILE_INTERVAL * 3) and not status.walk:
        yield WARNING, "Reconciliation is overdue. Check the workers, or start one."
    if connection.unannounced_streak >= 3:
        yield (
            WARNING,
            (
                f"The last {connection.unannounced_streak} reconciliations found changes that no "
                "delivery announced. Check that Apaleo reaches the webhook, and APALEO_EVENT_TYPES."
            ),
        )


def of_runs(status: "ConnectionStatus") -> Findings:
    for run in status.open_runs:
        if older(run.progressed_at or run.started_at, timedelta(minutes=15)):
            yield (
                WARNING,
                (
                    f"The open {run.get_kind_display()} has not moved for 15 minutes. The log "
                    "tells whether Apaleo throttles it; if not, add workers or cancel it."
                ),
            )
    if error := status.connection.last_refresh_error:
        yield (
            WARNING,
            (
                f"The last refresh failed: {error}. Start one again; "
                "`verify --repair` mends unknown guest ids."
            ),
        )


def of_objects(status: "ConnectionStatus") -> Findings:
    if failing := status.awaiting_retry:
        yield (
            WARNING,
            (
                f"{failing} object{pluralize(failing, ' awaits,s await')} a retry. "
                "Read the reason, then retry or dismiss."
            ),
        )
    if status.lacks_personal_data:
        yield (
            WARNING,
            (
                f"Objects with nobody on them: {status.without_people}. "
                "Set the Apaleo client's personal-data setting to Retrieve, then run a full sync."
            ),
        )
    if splits := status.splits:
        yield (
            WARNING,
            (
                f"{splits} split guest id{pluralize(splits, ' awaits,s await')} a person. "
                "Choose the guest in the console."
            ),
        )
