"""Checks a connection before it goes live. It only reads: Apaleo, the engine and the database."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from connections.access import Clients
from connections.clients.apaleo import PAGE_SIZE
from connections.clients.errors import Denied, RemoteError
from connections.clients.webhooks import list_hooks
from connections.config import configs
from connections.models import Connection
from sync import fetch
from sync.mapping.versions import RESERVATION, Key
from sync.models import TenantState
from sync.tenant.check import WIDE_SAMPLE, cause_to_stop, look_for, sample

OK = "ok"
WARNING = "warning"
FAILED = "FAILED"


class Check(NamedTuple):
    verdict: str
    subject: str
    detail: str


Step = Callable[[Clients], Iterator[Check]]


def checks(clients: Clients) -> Iterator[Check]:
    """A side whose first step fails is not asked again."""
    sides: list[dict[str, Step]] = [
        {
            "token and account": account,
            "properties": properties,
            "reading": people,
            "subscriptions": subscriptions,
        },
        {"engine": key, "tenant": objects},
    ]
    for steps in sides:
        for place, (subject, step) in enumerate(steps.items()):
            try:
                yield from step(clients)
            except RemoteError as error:
                yield Check(FAILED, subject, str(error))
                if place == 0:
                    break


def account(clients: Clients) -> Iterator[Check]:
    outcome = clients.check_account()
    yield Check(OK, "token", "Apaleo accepts the credentials")
    if outcome == Connection.AccountCheck.FORBIDDEN:
        yield Check(WARNING, "account", "the client may not read it, so it cannot be checked")
    else:
        yield Check(OK, "account", f"the credentials belong to {clients.config.apaleo_account}")


def properties(clients: Clients) -> Iterator[Check]:
    in_account = clients.apaleo.properties()
    listed = clients.config.apaleo_property_ids
    if in_account is None:
        detail = "they cannot be listed; a sync works without, but cannot tell Test from Live"
        yield Check(WARNING, "properties", detail)
    elif unknown := [property_id for property_id in listed if property_id not in in_account]:
        yield Check(FAILED, "properties", f"the account has no {', '.join(unknown)}")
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
    yield Check(OK, "reading", f"{page.count:,} reservations, {booking_count:,} bookings")

    reads = fetch.of_documents(RESERVATION, page.items, page.asked, apaleo)
    versions = [fetched.version for fetched in reads if fetched.version]
    guests = [person for version in versions for person in version.people]
    if not versions:
        yield Check(WARNING, "personal data", "there is no reservation to tell from")
    elif any(any(person.identity) for person in guests):
        yield Check(OK, "personal data", "it comes through; `preview` tells what would be sent")
    else:
        yield Check(FAILED, "personal data", "none comes through; set the client to Retrieve")


def subscriptions(clients: Clients) -> Iterator[Check]:
    try:
        list_hooks(clients.apaleo)
    except Denied as error:
        yield Check(
            FAILED,
            "subscriptions",
            f"the client may not list them, so no change would be delivered: {error}",
        )
    else:
        yield Check(OK, "subscriptions", "the client may list them")


def key(clients: Clients) -> Iterator[Check]:
    clients.engine.ping()
    yield Check(OK, "engine", "it accepts the key")

    others = []
    for name, config in configs().items():
        has_same_key = config.engine_api_key == clients.config.engine_api_key
        if has_same_key and name != clients.connection.name:
            others.append(name)
    if others:
        detail = f"{', '.join(others)} has the same, so their guests go into one tenant"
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
        advice = f"correct the file or the variables, or run `refill {connection}`"
        yield Check(FAILED, "tenant", f"{cause}; {advice}")
    elif evidence.missing:
        detail = f"it lacks {len(evidence.missing)} of {len(slots)} sampled objects; run `verify`"
        yield Check(WARNING, "tenant", detail)
    else:
        yield Check(OK, "tenant", "it holds this connection's objects")


def objects_from_elsewhere(clients: Clients) -> Check:
    """Nothing was sent from here, but the Java connector or a lost database may have."""
    listed = clients.apaleo.reservations().items
    step = len(listed) // WIDE_SAMPLE + 1
    keys = [Key(RESERVATION, document["id"]) for document in listed[::step]]
    if any(clients.engine.rosters(keys).values()):
        return Check(OK, "tenant", "it holds objects of this account, which a full sync adopts")
    return Check(
        OK, "tenant", "it holds no sampled object yet; be sure that the key is this hotel's"
    )
