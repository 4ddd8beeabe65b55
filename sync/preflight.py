"""Checks a connection before it goes live. It only reads, from Apaleo and from the engine."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from connections.access import Clients
from connections.clients.apaleo import PAGE_SIZE
from connections.clients.errors import RemoteError
from connections.models import Connection
from sync import fetch
from sync.mapping.versions import BOOKING, RESERVATION, Identity

OK, WARNING, FAILED = "ok", "warning", "FAILED"
# The engine stops matching on an identifier from its eleventh record.
REVIEW_THRESHOLD = 10


class Check(NamedTuple):
    verdict: str
    subject: str
    detail: str


def checks(clients: Clients) -> Iterator[Check]:
    steps: dict[str, Callable[[Clients], Iterator[Check]]] = {
        "token and account": account,
        "properties": properties,
        "reading": people,
    }
    for subject, step in steps.items():
        try:
            yield from step(clients)
        except RemoteError as error:
            yield Check(FAILED, subject, str(error))
            if step is account:
                break
    try:
        clients.engine.ping()
        yield Check(OK, "engine", "it accepts the key")
    except RemoteError as error:
        yield Check(FAILED, "engine", str(error))


def account(clients: Clients) -> Iterator[Check]:
    clients.check_account()
    yield Check(OK, "token", "Apaleo accepts the credentials")
    if clients.connection.account_check == Connection.AccountCheck.FORBIDDEN:
        yield Check(WARNING, "account", "the client may not read it, so it cannot be checked")
    else:
        yield Check(OK, "account", f"the credentials belong to {clients.connection.account}")


def properties(clients: Clients) -> Iterator[Check]:
    in_account, listed = clients.apaleo.property_ids(), clients.apaleo.config.apaleo_property_ids
    if in_account is None:
        yield Check(WARNING, "properties", "they cannot be listed; a sync works without")
    elif unknown := [one for one in listed if one not in in_account]:
        yield Check(FAILED, "properties", f"the account has no {', '.join(unknown)}")
    else:
        yield Check(OK, "properties", ", ".join(listed or in_account) or "the account has none")


def people(clients: Clients) -> Iterator[Check]:
    apaleo = clients.apaleo
    # The last full page: recent guests say more about what is to come than the oldest do.
    recent = max(apaleo.first_reservation().count // PAGE_SIZE, 1)
    reservations, bookings = apaleo.reservations(number=recent), apaleo.bookings()
    yield Check(OK, "reading", f"{reservations.count:,} reservations, {bookings.count:,} bookings")
    versions = [
        fetched.version
        for object_type, page in ((RESERVATION, reservations), (BOOKING, bookings))
        for fetched in fetch.of_documents(object_type, page.items, page.asked, apaleo.config)
        if fetched.version
    ]
    found = [person.identity for version in versions for person in version.people]
    if not versions:
        yield Check(WARNING, "personal data", "there is no reservation to tell from")
    elif not any(map(any, found)):
        yield Check(FAILED, "personal data", "none comes through; set the client to Retrieve")
    else:
        yield Check(
            OK, "personal data", f"{len(found):,} people on {len(versions):,} sampled objects"
        )
        yield sharing("email", found, lambda person: person.email.casefold())
        yield sharing("phone", found, lambda person: "".join(filter(str.isdigit, person.phone)))
        phones = [person.phone for person in found if person.phone]
        local = sum(not phone.startswith("+") for phone in phones)
        detail = f"{local} of {len(phones)} lack a +, and the engine does not match on those"
        yield Check(WARNING if local else OK, "phones", detail)


def sharing(what: str, found: list[Identity], value: Callable[[Identity], str]) -> Check:
    """One shared email or phone joins people in the engine, whatever their names."""
    names = defaultdict(set)
    for person in filter(value, found):
        names[value(person)].add((person.first_name.casefold(), person.last_name.casefold()))
    shared = [len(sharers) for sharers in names.values() if len(sharers) > 1]
    most_records = max(Counter(filter(None, map(value, found))).values(), default=0)
    detail = f"{sum(shared)} people share one with someone of another name"
    if shared:
        detail += f", up to {max(shared)} on one; the engine will join them"
    if most_records > REVIEW_THRESHOLD:
        detail += f"; one is on {most_records} records, which queues reviews"
    return Check(
        WARNING if shared or most_records > REVIEW_THRESHOLD else OK, f"shared {what}", detail
    )
