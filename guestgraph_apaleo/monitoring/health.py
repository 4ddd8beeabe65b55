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

OK = "OK"
WARNING = "WARNING"
FAILING = "FAILING"
# From best to worst.
STATES = (OK, WARNING, FAILING)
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
    findings: list[tuple[str, str]] = []
    for part in parts:
        findings.extend(part(facts))
    if not findings:
        return Health(OK, [])

    findings.sort(key=lambda finding: STATES.index(finding[0]), reverse=True)
    worst_state, _ = findings[0]
    return Health(worst_state, [reason for _, reason in findings])


def warning(reason: str, failing_if: bool = False) -> tuple[str, str]:
    if failing_if:
        return FAILING, reason
    return WARNING, reason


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

    unknown = ", ".join(connection.unknown_property_ids)
    if unknown:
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

    left = ", ".join(subscription.left_in_accounts)
    if left:
        yield warning(
            f"Its subscription in the account {left} was left behind. Delete it in Apaleo, then "
            "run `subscription restore` to say so."
        )

    match subscription.state:
        case Subscription.State.MISSING:
            step = "Mend that"
            if not cause or subscription.is_unreachable:
                step = "Check that Apaleo can reach CONNECTOR_PUBLIC_URL"
            yield failing(f"There is no subscription{cause}. {step}, then restore it.")
        case Subscription.State.REMOVED:
            yield warning(
                "An operator removed the subscription. Restore it to get changes at once."
            )
        case Subscription.State.UNKNOWN:
            yield warning(f"The subscription is not confirmed{cause}. Restore it to check it now.")
        case _ if subscription.missing_event_types:
            often = ""
            if subscription.lacks_booking_events:
                often = " Full syncs run more often meanwhile."
            yield warning(
                f"The subscription lacks {', '.join(subscription.missing_event_types)}{cause}."
                f"{often} Check the client's permissions and APALEO_EVENT_TYPES, then restore it."
            )


def of_workers(facts: Facts) -> Findings:
    jobs = [facts.connection.inbox, *facts.open_runs]
    silent = facts.silent_clusters
    if not any(job.is_slow for job in jobs):
        # The retry workers are missed only while they have work.
        silent = [cluster for cluster in silent if cluster != Cluster.RETRY]

    if silent:
        yield failing(
            f"The workers are silent ({', '.join(silent)}), so due work is not being done. Start "
            "`serve`, or read its log. If all are busy, give it more workers."
        )


def of_deliveries(facts: Facts) -> Findings:
    connection = facts.connection
    inbox = connection.inbox
    if inbox.failures and not connection.tenant.reason_to_stop:
        reason = f"Deliveries are paused: {inbox.wait_reason}. They go on once that is mended."
        yield warning(reason, failing_if=inbox.is_failing)
    if older(facts.oldest_pending_at, timedelta(minutes=5)):
        is_over_an_hour = older(facts.oldest_pending_at, timedelta(hours=1))
        waited = "an hour" if is_over_an_hour else "five minutes"
        yield warning(
            f"A delivery has waited for over {waited}. "
            "Read the reason on the pending deliveries, then retry or dismiss them.",
            failing_if=is_over_an_hour,
        )


def of_runs(facts: Facts) -> Findings:
    state = facts.sync
    listing = facts.listing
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
        name = run.get_kind_display()
        longest = RESTS_AT_MOST.get(run.kind, timedelta(minutes=15))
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
        step = "Mend that"
        if state.last_refresh_missed_guests:
            step = "Run a full sync and `verify --repair`"
        yield warning(f"The last refresh failed: {state.last_refresh_error}. {step}, then refresh.")


def of_objects(facts: Facts) -> Findings:

    refused = facts.awaiting_retry
    if refused:
        yield warning(
            f"{refused} object{pluralize(refused, ' awaits,s await')} a retry. "
            "Read the reason, then retry or dismiss."
        )

    clashed = facts.clashed
    if clashed:
        yield warning(
            f"The engine has other people than Apaleo on {clashed} object{pluralize(clashed)}, "
            "under the same version. Make any edit to each in Apaleo; `verify` lists them."
        )

    if facts.lacks_personal_data:
        yield warning(
            f"Objects with nobody on them: {facts.without_people}. "
            "Set the Apaleo client's personal-data setting to Retrieve, then run a full sync."
        )

    splits = facts.splits
    if splits:
        yield warning(
            f"{splits} split guest id{pluralize(splits, ' awaits,s await')} a person. "
            "Choose the guest in the console."
        )
