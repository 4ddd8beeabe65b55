"""What can be wrong with a connection. Each finding says its cause, and what to do about it."""

from collections.abc import Iterator
from datetime import timedelta

from django.template.defaultfilters import pluralize
from django.utils import timezone

from connections.activity import BY_CONNECTOR
from connections.clients.errors import Cause, Outdated, Refilling
from connections.jobs import Cluster
from connections.models import Connection, Subscription
from guestgraph_apaleo.monitoring.facts import Facts
from guestgraph_apaleo.monitoring.findings import Finding, explain, failing, next_step
from sync.models import Run
from sync.models.state import UNANNOUNCED_STREAK, older
from sync.people.directory import HIGHEST_THRESHOLD
from sync.tenant.threshold import why_kept

Findings = Iterator[Finding]

TRYING_AGAIN = "It is being tried again."
# A wrong account or tenant has a finding of its own, which ends when it is corrected.
TOLD_ELSEWHERE = (Cause.WRONG_ACCOUNT, Cause.WRONG_TENANT)
# A refresh gives way to all other runs, so it may rest for long.
RESTS_AT_MOST = {Run.Kind.REFRESH.value: timedelta(hours=12)}


def of_pause(facts: Facts) -> Findings:
    connection = facts.connection
    yield Finding(
        f"Paused by {connection.paused_by}. Changes from Apaleo are kept until you resume it."
    )
    if connection.questioned_key_hash:
        # Without the other's name, which a limited user may not see.
        yield Finding(
            "Another connection has used the same engineApiKey, so this hotel's guests would go "
            f"into that tenant for good. `preflight {connection}` names it, and so does Resume "
            "before it starts. If that is not meant, correct the key and reload first."
        )
    elif connection.paused_by == BY_CONNECTOR:
        yield Finding("It was paused for its engine key, which is no longer in doubt.")

    refusal = ""
    if connection.inbox.wait_cause == Cause.CREDENTIALS:
        refusal = connection.inbox.wait_reason
    elif connection.subscription.cause == Cause.CREDENTIALS:
        refusal = connection.subscription.reason
    if refusal:
        yield Finding(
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
        yield Finding(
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
        yield Finding(
            "Its entry in this file is not the one that `serve` read last. "
            "If it is meant, give every instance this file, and run `reload`."
        )
    elif tenant.reason_to_stop:
        yield failing(f"{tenant.reason_to_stop}.")
    elif tenant.lacks_objects:
        yield Finding(
            "The tenant lacks some reservations or bookings that were sent, and no sync sends "
            "them again. `verify` lists them, and `verify --repair` sends them."
        )

    # Nothing is said while the connector will raise the threshold in time.
    threshold = tenant.review_threshold or 0
    if not tenant.is_near_threshold or threshold >= HIGHEST_THRESHOLD:
        return
    if kept := why_kept(connection):
        why = f"The connector leaves that setting alone, since {kept}."
    elif tenant.is_raise_refused:
        why = "The engine, or a proxy before it, refused to raise it."
    else:
        return
    yield Finding(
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
    if not inbox.failures or inbox.wait_cause in TOLD_ELSEWHERE:
        return

    # A reload or Retry has ended the wait.
    step = "" if inbox.waits_until else TRYING_AGAIN
    waiting = ""
    if facts.pending:
        waiting = f"{facts.pending:,} change{pluralize(facts.pending, ' is,s are')} waiting."
    yield Finding(
        explain(inbox.wait_cause, inbox.wait_reason, step),
        waiting,
        is_failing=inbox.is_failing or inbox.wait_cause == Cause.CREDENTIALS,
    )


def of_subscription(facts: Facts) -> Findings:
    subscription = facts.connection.subscription
    reason = f" ({subscription.reason})" if subscription.reason else ""

    left = ", ".join(subscription.left_in_accounts)
    if left:
        yield Finding(
            f"Its subscription in the account {left} was left behind. Delete it in Apaleo, then "
            "run `subscription restore` to say so."
        )

    step = "Restore it to try again now."
    if subscription.cause in (Cause.APALEO_DOWN, Cause.THROTTLED):
        step = next_step(subscription.cause)
    elif subscription.cause in (Cause.PERMISSION, Cause.UNREACHABLE, Cause.CREDENTIALS):
        step = f"{next_step(subscription.cause)} Then restore the subscription."

    if subscription.active:
        lacking = ", ".join(subscription.missing_needed_events)
        often = " Full syncs run more often meanwhile." if subscription.lacks_booking_events else ""
        if lacking:
            yield Finding(
                f"The subscription lacks {lacking}{reason}.{often} Check the client's permissions "
                "and APALEO_EVENT_TYPES, then restore it."
            )
    elif subscription.state == Subscription.State.REMOVED and reason:
        yield Finding(f"The removed subscription could not be restored{reason}. {step}")
    elif subscription.state == Subscription.State.REMOVED:
        yield Finding("An operator removed the subscription. Restore it to get changes at once.")
    elif subscription.is_about_to_be_checked:
        text = "The subscription is being set up or checked. That needs no step of yours."
        yield Finding(text, is_passing=True)
    elif subscription.cause == Cause.CREDENTIALS:
        yield failing(explain(subscription.cause, subscription.reason))
    elif subscription.state != Subscription.State.MISSING:
        yield Finding(f"The subscription is not confirmed{reason}. {step}")
    elif subscription.hook_ids:
        text = f"Apaleo still has the old subscription, and has not changed it{reason}."
        yield failing(f"{text} {step}")
    else:
        yield failing(f"There is no subscription{reason}. {step}")


def of_schedule(facts: Facts) -> Findings:
    state = facts.sync
    listing = next((run for run in facts.open_runs if run.kind != Run.Kind.REFRESH), None)
    has_failed = state.last_failure and state.last_failure_cause not in TOLD_ELSEWHERE
    is_overdue = older(state.next_run_at, timedelta(minutes=2))

    if has_failed and not (listing and listing.progressed_at):
        step = next_step(state.last_failure_cause)
        if listing or state.next_run_at <= timezone.now():
            step = TRYING_AGAIN
        yield failing(f"The last full sync or reconciliation failed: {state.last_failure}. {step}")
    elif listing:
        return
    elif not state.last_full_sync_at and state.starts_by_itself:
        yield Finding("No full sync has completed yet. One starts by itself.", is_passing=True)
    elif not state.last_full_sync_at:
        yield Finding("No full sync has completed yet. Start one.")
    elif is_overdue and not facts.connection.is_catching_up:
        yield Finding("A full sync or reconciliation is overdue. Check the workers, or start one.")


def of_runs(facts: Facts) -> Findings:
    inbox = facts.connection.inbox
    for run in facts.open_runs:
        name = run.get_kind_display()
        longest = RESTS_AT_MOST.get(run.kind, timedelta(minutes=15))
        is_resting = older(run.progressed_at or run.started_at, longest)
        if run.failures:
            text = f"The {name} waits. {explain(run.wait_cause, run.wait_reason)}"
            if inbox.failures and run.wait_cause == inbox.wait_cause:
                text = f"The {name} waits too."
            yield Finding(text, is_failing=run.is_failing and run.wait_kind != Run.Wait.THROTTLED)
        elif is_resting and not facts.connection.is_catching_up:
            yield Finding(f"The {name} does not move: {run.waits_for}. Add workers, or cancel it.")

    state = facts.sync
    if state.unannounced_streak >= UNANNOUNCED_STREAK:
        yield Finding(
            f"The last {state.unannounced_streak} reconciliations found changes that no "
            "delivery announced. Check that Apaleo reaches the webhook, and APALEO_EVENT_TYPES."
        )
    if state.last_refresh_error and state.last_refresh_cause not in TOLD_ELSEWHERE:
        step = next_step(state.last_refresh_cause)
        yield Finding(f"The last refresh failed: {state.last_refresh_error}. {step}")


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
    yield Finding(text, place="deliveries", is_failing=is_over_an_hour)


def of_objects(facts: Facts) -> Findings:
    if facts.awaiting_retry:
        lead = "Details:" if facts.awaiting_retry == 1 else "One of them is"
        details = f"{lead} {facts.retry_example}."
        if facts.next_retry_at and facts.next_retry_at > timezone.now():
            details += f" The next try is at {timezone.localtime(facts.next_retry_at):%H:%M %Z}."
        yield Finding(
            f"{reservations_or_bookings(facts.awaiting_retry)} could not be sent. Read the reason, "
            "and correct that or dismiss it.",
            details,
            place="refused",
        )

    if facts.clashed:
        yield Finding(
            "The engine has other people than Apaleo on "
            f"{reservations_or_bookings(facts.clashed)}. Make any edit to each in Apaleo, which "
            "sends it anew.",
            place="clashed",
        )

    if facts.lacks_personal_data:
        yield Finding(
            f"Apaleo gives no guest for {reservations_or_bookings(facts.without_people)}. "
            "Set the Apaleo client's personal-data setting to Retrieve, then run a full sync."
        )

    if facts.splits:
        yield Finding(
            "A guest was split in the engine. Choose which one each reservation or booking "
            "belongs to.",
            f"{facts.splits:,} {pluralize(facts.splits, 'is,are')} waiting.",
            place="splits",
        )


def reservations_or_bookings(count: int) -> str:
    ending = pluralize(count)
    return f"{count:,} reservation{ending} or booking{ending}"
