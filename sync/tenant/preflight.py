"""Checks a connection before it goes live. It only reads: Apaleo, the engine and the database."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from connections.access import Clients
from connections.clients.apaleo import PAGE_SIZE
from connections.clients.errors import Cause, Denied, RemoteError, Side, cause_of
from connections.clients.webhooks import list_hooks
from connections.keys import other_users
from connections.models import Connection
from sync import fetch
from sync.mapping.versions import RESERVATION, Key
from sync.models import TenantState
from sync.people.contacts import contacts_of
from sync.people.directory import Directory
from sync.tenant.check import WIDE_SAMPLE, cause_to_stop, look_for, sample
from sync.tenant.threshold import forecast, threshold_for, why_kept

OK = "ok"
WARNING = "warning"
FAILED = "FAILED"
NEXT_STEPS = {
    Cause.CREDENTIALS: "Correct the connections file",
    Cause.PERMISSION: "Give the client that permission in Apaleo",
    Cause.THROTTLED: "That is a rate limit, so wait a minute and try again",
    Cause.WRONG_ACCOUNT: "Check whether this entry has another hotel's credentials",
}


class Check(NamedTuple):
    verdict: str
    subject: str
    detail: str


Step = Callable[[Clients], Iterator[Check]]


def checks(clients: Clients) -> Iterator[Check]:
    """A side whose first step fails is not asked again."""
    sides: list[dict[str, Step]] = [
        {
            "credentials": account,
            "properties": properties,
            "reservations": people,
            "webhook": subscriptions,
        },
        {"engine": key, "tenant": objects, "threshold": threshold},
    ]
    told = set()
    for side, steps in zip((Side.APALEO, Side.ENGINE), sides, strict=True):
        for place, (subject, step) in enumerate(steps.items()):
            try:
                yield from step(clients)
            except RemoteError as error:
                # The engine's steps read from Apaleo too.
                if error.side == side or error.side not in told:
                    yield Check(FAILED, subject, with_next_step(error))
                told.add(error.side)
                if place == 0:
                    break


def with_next_step(error: RemoteError) -> str:
    cause = cause_of(error)
    step = "Check that this machine can reach Apaleo, and try again"
    if error.side == Side.ENGINE:
        step = "Check engineBaseUrl, and that the engine is running"
    # For a permission, the error's own hint after the semicolon would say the same.
    what = str(error).partition("; check")[0] if cause == Cause.PERMISSION else error
    return f"{what}. {NEXT_STEPS.get(cause, step)}"


def account(clients: Clients) -> Iterator[Check]:
    outcome = clients.check_account()
    yield Check(OK, "credentials", "Apaleo accepts them")
    if outcome == Connection.AccountCheck.FORBIDDEN:
        detail = (
            "the Apaleo client may not read which account it belongs to. "
            f"Check yourself that its credentials are those of {clients.config.apaleo_account}"
        )
        yield Check(WARNING, "account", detail)
    else:
        yield Check(OK, "account", f"the credentials belong to {clients.config.apaleo_account}")


def properties(clients: Clients) -> Iterator[Check]:
    in_account = clients.apaleo.properties()
    listed = clients.config.apaleo_property_ids
    if in_account is None and listed:
        detail = "the Apaleo client may not list them. Check the ids in apaleoPropertyIds yourself"
        yield Check(WARNING, "properties", detail)
    elif in_account is None:
        detail = (
            "the Apaleo client may not list them, so those in Test would be sent too. "
            "Let it read properties, or name the live ones in apaleoPropertyIds"
        )
        yield Check(WARNING, "properties", detail)
    elif unknown := [property_id for property_id in listed if property_id not in in_account]:
        detail = f"the account has no {', '.join(unknown)}. Correct apaleoPropertyIds"
        yield Check(FAILED, "properties", detail)
    else:
        taken = [property_id for property_id, is_taken in in_account.items() if is_taken]
        detail = ", ".join(listed or taken) or "the account has none"
        if left_out := clients.apaleo.left_out():
            detail += f"; left out while in Test: {', '.join(left_out)}"
        yield Check(OK, "properties", detail)


def people(clients: Clients) -> Iterator[Check]:
    apaleo = clients.apaleo
    # The last full page, since old stays may have been anonymised.
    full_pages = apaleo.first_reservation().count // PAGE_SIZE
    page = apaleo.reservations(number=max(full_pages, 1))
    booking_count = apaleo.bookings(size=1).count
    yield Check(OK, "reservations", f"{page.count:,} found, and {booking_count:,} bookings")

    reads = fetch.of_documents(RESERVATION, page.items, page.asked, apaleo)
    versions = [fetched.version for fetched in reads if fetched.version]
    guests = [person for version in versions for person in version.people]
    if not versions:
        detail = "the account has no reservation to check it on. Run this again once it has one"
        yield Check(WARNING, "personal data", detail)
    elif any(any(person.identity) for person in guests):
        yield Check(OK, "personal data", "Apaleo gives it. `preview` shows what would be sent")
    else:
        detail = "Apaleo gives no names or contacts. In Apaleo, set the client to Retrieve them"
        yield Check(FAILED, "personal data", detail)


def subscriptions(clients: Clients) -> Iterator[Check]:
    try:
        list_hooks(clients.apaleo)
    except Denied as error:
        yield Check(
            FAILED,
            "webhook",
            "the Apaleo client may not list subscriptions, so no change would be reported: "
            + with_next_step(error),
        )
    else:
        yield Check(OK, "webhook", "the Apaleo client may list subscriptions")


def key(clients: Clients) -> Iterator[Check]:
    clients.engine.ping()
    yield Check(OK, "engine", "it accepts the key")

    if others := other_users(clients.connection):
        detail = (
            f"it is also used by {', '.join(others)}, so their guests go into one tenant. "
            "If that is not meant, correct engineApiKey before the first sync"
        )
        yield Check(WARNING, "engine key", detail)


def objects(clients: Clients) -> Iterator[Check]:
    connection = clients.connection
    slots = sample(connection, WIDE_SAMPLE)
    if not slots:
        yield objects_from_elsewhere(clients)
        return

    state = TenantState.objects.get(connection=connection)
    evidence = look_for(clients, slots)
    if cause := cause_to_stop(clients, state, evidence):
        advice = (
            "Correct the connections file or the variables. "
            f"If you mean to fill a new or emptied tenant, run `refill {connection}`"
        )
        yield Check(FAILED, "tenant", f"{cause}. {advice}")
    elif evidence.missing:
        detail = (
            f"it lacks {len(evidence.missing)} of {len(slots)} sampled reservations and bookings. "
            f"Run `verify {connection} --repair` to send them again"
        )
        yield Check(WARNING, "tenant", detail)
    else:
        yield Check(OK, "tenant", "it has this connection's reservations and bookings")


def threshold(clients: Clients) -> Iterator[Check]:
    directory = Directory(clients.engine)
    value = directory.review_threshold

    # The engine lists no source systems, so some guests' contacts have to show any others.
    page = clients.apaleo.reservations(size=WIDE_SAMPLE)
    contacts = []
    for fetched in fetch.of_documents(RESERVATION, page.items, page.asked, clients.apaleo):
        for person in fetched.version.people if fetched.version else ():
            contacts += [one.identifier for one in contacts_of(person) if one.identifies]
    directory.look_up(contacts)

    has_met_one = directory.has_met_other_source
    is_low = why_kept(clients.connection) and value < threshold_for(1)
    is_at_risk = has_met_one and not why_kept(clients.connection)
    detail = (
        f"a guest with over {value:,} records, the tenant's reviewThreshold, would split. "
        f"{forecast(clients.connection, value, has_met_one)}"
    )
    yield Check(WARNING if is_low or is_at_risk else OK, "threshold", detail)


def objects_from_elsewhere(clients: Clients) -> Check:
    """Nothing was sent from here, but the Java connector or a lost database may have."""
    listed = clients.apaleo.reservations().items
    step = len(listed) // WIDE_SAMPLE + 1
    keys = [Key(RESERVATION, document["id"]) for document in listed[::step]]
    if any(clients.engine.rosters(keys).values()):
        detail = "it has reservations of this account already. A sync sends only what differs"
    else:
        detail = "it has none of the sampled reservations yet. Be sure that the key is this hotel's"
    return Check(OK, "tenant", detail)
