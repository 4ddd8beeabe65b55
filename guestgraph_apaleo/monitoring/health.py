"""Judges a connection's status. Each reason says what is wrong now, and what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.template.defaultfilters import pluralize

from connections.clients.errors import Outdated, Refilling
from connections.jobs import Cluster
from connections.models import Connection, Subscription
from guestgraph_apaleo.monitoring.facts import Facts
from sync.models import Run
from sync.models.state import UNANNOUNCED_STREAK, older

STATES = OK, WARNING, FAILING = "OK", "WARNING", "FAILING"
Findings = Iterator[tuple[str, str]]

# A refresh gives way to all other runs, so it may rest for long.
RESTS_AT_MOST = {Run.Kind.REFRESH.value: timedelta(hours=12)}


@dataclass(frozen=True)
class Health:
    state: str
    reasons: list[str]
    """The worst first."""


def judge(facts: Facts) -> Health:
    if facts.connection.paused_at:
        paused = (
            f"Paused by {facts.connection.paused_by}. Deliveries are stored until you resume it."
        )
        return Health(WARNING, [paused])
    parts = (of_setup, of_tenant, of_subscription, of_workers, of_deliveries, of_runs, of_objects)
    found = [finding for part in parts for finding in part(facts)]
    found.sort(key=lambda finding: -STATES.index(finding[0]))
    return Health(found[0][0] if found else OK, [reason for _, reason in found])


def warning(reason: str, failing_if: bool = False) -> tuple[str, str]:
    return FAILING if failing_if else WARNING, reason


def failing(reason: str) -> tuple[str, str]:
    return FAILING, reason


def of_setup(facts: Facts) -> Findings:
    connection = facts.connection
    if connection.account_check == Connection.AccountCheck.MISMATCH:
        yield failing(
            f"The credentials do not belong to the account {connection.account}, so nothing is "
            "submitted. Correct the connections file and reload."
        )
    if connection.account_check == Connection.AccountCheck.FORBIDDEN:
        yield warning(
            "Apaleo forbids reading the account, so the credentials could belong to another. "
            "Allow the client to read it."
        )
    if unknown := ", ".join(connection.unknown_property_ids):
        yield failing(
            f"The account has no property {unknown}. Correct apaleoPropertyIds and reload."
        )


def of_tenant(facts: Facts) -> Findings:
    connection = facts.connection
    tenant = connection.tenant
    if tenant.is_refilling:
        yield failing(f"{Refilling.message}.")
    elif tenant.is_outdated:
        yield failing(f"{Outdated.message}.")
    elif not connection.has_current_entry:
        yield warning(
            "Its entry in this file is not the one that `serve` read last. "
            "If it is meant, give every instance this file, and run `reload`."
        )
    elif tenant.reason_to_stop:
        yield failing(f"{tenant.reason_to_stop}.")
    elif tenant.lacks_objects:
        yield warning(
            "The tenant lacks some objects that were submitted, and no run sends them again. "
            "`verify` lists them, and `verify --repair` sends them."
        )
    if tenant.is_near_threshold:
        yield warning(
            f"A regular guest has {tenant.most_records:,} records, and the engine stops joining "
            f"them past its reviewThreshold of {tenant.review_threshold:,}. "
            f"Raise it with `preview {connection} --set-threshold`."
        )


def of_subscription(facts: Facts) -> Findings:
    subscription = facts.connection.subscription
    cause = f" ({subscription.reason})" if subscription.reason else ""
    if left := ", ".join(subscription.left_in_accounts):
        yield warning(
            f"Its subscription in the account {left} was left behind. Delete it in Apaleo, then "
            "run `subscription restore` to say so."
        )
    match subscription.state:
        case Subscription.State.MISSING:
            unreached = not cause or subscription.is_unreachable
            step = "Check that Apaleo can reach CONNECTOR_PUBLIC_URL" if unreached else "Mend that"
            yield failing(f"There is no subscription{cause}. {step}, then restore it.")
        case Subscription.State.REMOVED:
            yield warning(
                "An operator removed the subscription. Restore it to get changes at once."
            )
        case Subscription.State.UNKNOWN:
            yield warning(f"The subscription is not confirmed{cause}. Restore it to check it now.")
        case _ if subscription.missing_event_types:
            often = " Full syncs run more often meanwhile." * subscription.lacks_booking_events
            yield warning(
                f"The subscription lacks {', '.join(subscription.missing_event_types)}{cause}."
                f"{often} Check the client's permissions and APALEO_EVENT_TYPES, then restore it."
            )


def of_workers(facts: Facts) -> Findings:
    is_slow = any(job.is_slow for job in (facts.connection.inbox, *facts.open_runs))
    if silent := [one for one in facts.silent_clusters if is_slow or one != Cluster.RETRY]:
        yield failing(
            f"The workers are silent ({', '.join(silent)}), so due work is not being done. Start "
            "`serve`, or read its log. If all are busy, give it more workers."
        )


def of_deliveries(facts: Facts) -> Findings:
    connection, inbox = facts.connection, facts.connection.inbox
    if inbox.failures and not connection.tenant.reason_to_stop:
        reason = f"Deliveries are paused: {inbox.wait_reason}. They go on once that is mended."
        yield warning(reason, failing_if=inbox.is_failing)
    if older(facts.oldest_pending_at, timedelta(minutes=5)):
        long = older(facts.oldest_pending_at, timedelta(hours=1))
        yield warning(
            f"A delivery has waited for over {'an hour' if long else 'five minutes'}. "
            "Read the reason on the pending deliveries, then retry or dismiss them.",
            failing_if=long,
        )


def of_runs(facts: Facts) -> Findings:
    state, listing = facts.sync, facts.listing
    if state.last_failure and not (listing and listing.progressed_at):
        yield failing(
            f"The last full sync or reconciliation failed: {state.last_failure}. "
            "It is tried again by itself; mend the cause."
        )
    elif not listing and not state.last_full_sync_at:
        yield warning("No full sync has completed yet. Start one.")
    elif not listing and older(state.next_run_at, timedelta(minutes=2)):
        yield warning("A full sync or reconciliation is overdue. Check the workers, or start one.")
    for run in facts.open_runs:
        name, longest = run.get_kind_display(), RESTS_AT_MOST.get(run.kind, timedelta(minutes=15))
        if run.is_failing:
            reason = f"The {name} waits: {run.wait_reason}. It goes on once that is mended."
            yield warning(reason, failing_if=run.wait_kind != Run.Wait.THROTTLED)
        elif older(run.progressed_at or run.started_at, longest):
            yield warning(f"The {name} does not move: {run.waits_for}. Add workers, or cancel it.")
    if state.unannounced_streak >= UNANNOUNCED_STREAK:
        yield warning(
            f"The last {state.unannounced_streak} reconciliations found changes that no "
            "delivery announced. Check that Apaleo reaches the webhook, and APALEO_EVENT_TYPES."
        )
    if state.last_refresh_error:
        unknown = state.last_refresh_missed_guests
        step = "Run a full sync and `verify --repair`" if unknown else "Mend that"
        yield warning(f"The last refresh failed: {state.last_refresh_error}. {step}, then refresh.")


def of_objects(facts: Facts) -> Findings:
    if refused := facts.awaiting_retry:
        yield warning(
            f"{refused} object{pluralize(refused, ' awaits,s await')} a retry. "
            "Read the reason, then retry or dismiss."
        )
    if clashed := facts.clashed:
        yield warning(
            f"The engine has other people than Apaleo on {clashed} object{pluralize(clashed)}, "
            "under the same version. Make any edit to each in Apaleo; `verify` lists them."
        )
    if facts.lacks_personal_data:
        yield warning(
            f"Objects with nobody on them: {facts.without_people}. "
            "Set the Apaleo client's personal-data setting to Retrieve, then run a full sync."
        )
    if splits := facts.splits:
        yield warning(
            f"{splits} split guest id{pluralize(splits, ' awaits,s await')} a person. "
            "Choose the guest in the console."
        )
