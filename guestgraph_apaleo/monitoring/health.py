"""Judges a connection's status. Each reason says what is wrong now, and what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.template.defaultfilters import pluralize
from django.utils import timezone

from connections.activity import BY_CONNECTOR
from connections.clients.errors import Cause, Outdated, Refilling
from connections.jobs import Cluster
from connections.models import Connection, Subscription
from guestgraph_apaleo.monitoring.facts import Facts
from guestgraph_apaleo.monitoring.findings import (
    FAILING,
    OK,
    STATES,
    WARNING,
    Finding,
    explain,
    failing,
    is_told_elsewhere,
    next_step,
    passing,
    warning,
)
from sync.models import Run
from sync.models.state import UNANNOUNCED_STREAK, older
from sync.people.directory import HIGHEST_THRESHOLD
from sync.tenant.threshold import why_kept

__all__ = ["FAILING", "OK", "STATES", "WARNING", "Health", "judge"]

Findings = Iterator[Finding]

TRYING_AGAIN = "It is being tried again."
# A refresh gives way to all other runs, so it may rest for long.
RESTS_AT_MOST = {Run.Kind.REFRESH.value: timedelta(hours=12)}


@dataclass(frozen=True)
class Health:
    state: str
    findings: list[Finding]
    """The worst first."""

    @property
    def reasons(self) -> list[str]:
        return [str(finding) for finding in self.findings]

    @property
    def needs_attention(self) -> bool:
        return not all(finding.is_passing for finding in self.findings)


def judge(facts: Facts) -> Health:
    if facts.connection.paused_at:
        # An operator has it in hand, so it never counts as failing. What a resume meets is told.
        return Health(WARNING, [*of_pause(facts), *of_setup(facts), *of_tenant(facts)])

    findings: list[Finding] = []
    for part in (of_setup, of_tenant, of_workers, of_inbox, of_subscription, of_runs):
        findings.extend(part(facts))
    is_held_up = bool(facts.connection.inbox.failures) or any(map(is_failing, findings))
    findings.extend(of_backlog(facts, is_held_up))
    findings.extend(of_objects(facts))
    if not findings:
        return Health(OK, [])

    findings.sort(key=is_failing, reverse=True)
    return Health(findings[0].state, findings)


def is_failing(finding: Finding) -> bool:
    return finding.state == FAILING


def of_pause(facts: Facts) -> Findings:
    connection = facts.connection
    yield warning(
        f"Paused by {connection.paused_by}. Changes from Apaleo are kept until you resume it."
    )
    if connection.questioned_key_hash:
        # Without the other's name, which a limited user may not see.
        yield warning(
            "Another connection has used the same engineApiKey, so this hotel's guests would go "
            f"into that tenant for good. `preflight {connection}` names it, and so does Resume "
            "before it starts. If that is not meant, correct the key and reload first."
        )
    elif connection.paused_by == BY_CONNECTOR:
        yield warning("It was paused for its engine key, which is no longer in doubt.")

    refusal = ""
    if connection.inbox.wait_cause == Cause.CREDENTIALS:
        refusal = connection.inbox.wait_reason
    elif connection.subscription.cause == Cause.CREDENTIALS:
        refusal = connection.subscription.reason
    if refusal:
        yield warning(
            "A credential was refused before the pause. Check it with `preflight`. "
            f"Details: {refusal}."
        )


def of_setup(facts: Facts) -> Findings:
    connection = facts.connection
    if connection.account_check == Connection.AccountCheck.MISMATCH:
        yield failing(
            f"The credentials do not belong to the account {connection.account}, so nothing is "
            "sent. Correct the connections file and reload."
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
            "The tenant lacks some reservations or bookings that were sent, and no sync sends "
            "them again. `verify` lists them, and `verify --repair` sends them."
        )

    if tenant.is_near_threshold:
        yield from of_threshold(connection)


def of_threshold(connection: Connection) -> Findings:
    """Silent while the connector will raise it in time."""
    tenant = connection.tenant
    threshold = tenant.review_threshold or 0
    kept = why_kept(connection)
    if threshold >= HIGHEST_THRESHOLD or not (kept or tenant.is_raise_refused):
        return

    why = f"The connector leaves that setting alone, since {kept}."
    if not kept:
        why = "The engine, or a proxy before it, refused to raise it."
    yield warning(
        f"A regular guest has {tenant.most_records:,} records, and the engine stops joining "
        f"them past its reviewThreshold of {threshold:,}. {why} Raise it with the button on the "
        f"connection's page, or with `preview {connection} --set-threshold`.",
        place="threshold",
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


def of_inbox(facts: Facts) -> Findings:
    inbox = facts.connection.inbox
    if not inbox.failures or is_told_elsewhere(inbox.wait_cause):
        return

    # A reload or Retry has ended the wait.
    step = "" if inbox.waits_until else TRYING_AGAIN
    waiting = ""
    if facts.pending:
        waiting = f"{facts.pending:,} change{pluralize(facts.pending, ' is,s are')} waiting."
    yield warning(
        explain(inbox.wait_cause, inbox.wait_reason, step),
        waiting,
        failing_if=inbox.is_failing or inbox.wait_cause == Cause.CREDENTIALS,
    )


def of_subscription(facts: Facts) -> Findings:
    subscription = facts.connection.subscription
    reason = f" ({subscription.reason})" if subscription.reason else ""

    left = ", ".join(subscription.left_in_accounts)
    if left:
        yield warning(
            f"Its subscription in the account {left} was left behind. Delete it in Apaleo, then "
            "run `subscription restore` to say so."
        )

    if subscription.state == Subscription.State.REMOVED and subscription.reason:
        yield warning(
            f"The removed subscription could not be restored{reason}. {step_for(subscription)}"
        )
    elif subscription.state == Subscription.State.REMOVED:
        yield warning("An operator removed the subscription. Restore it to get changes at once.")
    elif not subscription.active:
        yield unconfirmed(subscription, reason)
    elif subscription.missing_needed_events:
        often = ""
        if subscription.lacks_booking_events:
            often = " Full syncs run more often meanwhile."
        yield warning(
            f"The subscription lacks {', '.join(subscription.missing_needed_events)}{reason}."
            f"{often} Check the client's permissions and APALEO_EVENT_TYPES, then restore it."
        )


def unconfirmed(subscription: Subscription, reason: str) -> Finding:
    if subscription.is_about_to_be_checked:
        return passing("The subscription is being set up or checked. That needs no step of yours.")

    if subscription.cause == Cause.CREDENTIALS:
        return failing(explain(subscription.cause, subscription.reason))

    step = step_for(subscription)
    if subscription.state != Subscription.State.MISSING:
        return warning(f"The subscription is not confirmed{reason}. {step}")
    if subscription.hook_ids:
        return failing(
            f"Apaleo still has the old subscription, and has not changed it{reason}. {step}"
        )
    return failing(f"There is no subscription{reason}. {step}")


def step_for(subscription: Subscription) -> str:
    if subscription.cause in (Cause.APALEO_DOWN, Cause.THROTTLED):
        return next_step(subscription.cause)
    if subscription.cause in (Cause.PERMISSION, Cause.UNREACHABLE, Cause.CREDENTIALS):
        return f"{next_step(subscription.cause)} Then restore the subscription."
    return "Restore it to try again now."


def of_runs(facts: Facts) -> Findings:
    yield from of_schedule(facts)

    inbox = facts.connection.inbox
    for run in facts.open_runs:
        name = run.get_kind_display()
        longest = RESTS_AT_MOST.get(run.kind, timedelta(minutes=15))
        is_resting = older(run.progressed_at or run.started_at, longest)
        if run.failures:
            text = f"The {name} waits. {explain(run.wait_cause, run.wait_reason)}"
            if inbox.failures and run.wait_cause == inbox.wait_cause:
                text = f"The {name} waits too."
            yield warning(text, failing_if=run.is_failing and run.wait_kind != Run.Wait.THROTTLED)
        elif is_resting and not facts.connection.is_catching_up:
            yield warning(f"The {name} does not move: {run.waits_for}. Add workers, or cancel it.")

    state = facts.sync
    if state.unannounced_streak >= UNANNOUNCED_STREAK:
        yield warning(
            f"The last {state.unannounced_streak} reconciliations found changes that no "
            "delivery announced. Check that Apaleo reaches the webhook, and APALEO_EVENT_TYPES."
        )
    if state.last_refresh_error and not is_told_elsewhere(state.last_refresh_cause):
        step = next_step(state.last_refresh_cause)
        yield warning(f"The last refresh failed: {state.last_refresh_error}. {step}")


def of_schedule(facts: Facts) -> Findings:
    state = facts.sync
    listing = facts.listing
    has_failed = state.last_failure and not is_told_elsewhere(state.last_failure_cause)
    is_overdue = older(state.next_run_at, timedelta(minutes=2))

    if has_failed and not (listing and listing.progressed_at):
        step = next_step(state.last_failure_cause)
        if listing or state.next_run_at <= timezone.now():
            step = TRYING_AGAIN
        yield failing(f"The last full sync or reconciliation failed: {state.last_failure}. {step}")
    elif listing:
        return
    elif not state.last_full_sync_at and state.starts_by_itself:
        yield passing("No full sync has completed yet. One starts by itself.")
    elif not state.last_full_sync_at:
        yield warning("No full sync has completed yet. Start one.")
    elif is_overdue and not facts.connection.is_catching_up:
        yield warning("A full sync or reconciliation is overdue. Check the workers, or start one.")


def of_backlog(facts: Facts, is_held_up: bool) -> Findings:
    """`is_held_up` if another finding has the cause, and so the step to take."""
    oldest = facts.oldest_pending_at
    if facts.connection.is_catching_up or not older(oldest, timedelta(minutes=5)):
        return

    is_over_an_hour = older(oldest, timedelta(hours=1))
    waited = "an hour" if is_over_an_hour else "five minutes"
    text = f"A change from Apaleo has waited for over {waited}."
    if not is_held_up and not facts.awaiting_retry:
        text += " The workers are behind. If this lasts, raise DELIVERY_WORKERS."
    yield warning(text, place="deliveries", failing_if=is_over_an_hour)


def of_objects(facts: Facts) -> Findings:
    if facts.awaiting_retry:
        lead = "Details:" if facts.awaiting_retry == 1 else "One of them is"
        details = f"{lead} {facts.retry_example}."
        if facts.next_retry_at and facts.next_retry_at > timezone.now():
            details += f" The next try is at {timezone.localtime(facts.next_retry_at):%H:%M %Z}."
        yield warning(
            f"{reservations_or_bookings(facts.awaiting_retry)} could not be sent. Read the reason, "
            "and correct that or dismiss it.",
            details,
            place="refused",
        )

    if facts.clashed:
        yield warning(
            "The engine has other people than Apaleo on "
            f"{reservations_or_bookings(facts.clashed)}. Make any edit to each in Apaleo, which "
            "sends it anew.",
            place="clashed",
        )

    if facts.lacks_personal_data:
        yield warning(
            f"Apaleo gives no guest for {reservations_or_bookings(facts.without_people)}. "
            "Set the Apaleo client's personal-data setting to Retrieve, then run a full sync."
        )

    if facts.splits:
        yield warning(
            "A guest was split in the engine. Choose which one each reservation or booking "
            "belongs to.",
            f"{facts.splits:,} {pluralize(facts.splits, 'is,are')} waiting.",
            place="splits",
        )


def reservations_or_bookings(count: int) -> str:
    ending = pluralize(count)
    return f"{count:,} reservation{ending} or booking{ending}"
