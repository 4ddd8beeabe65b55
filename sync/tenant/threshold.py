"""Keeps the tenant's review threshold above the records of its most frequent guest.

Past the threshold, the engine makes a new guest of each stay. That is its guard against shared
contacts, which the connector withholds anyway. But the setting governs the tenant's other sources
too, so the connector raises it by itself only while it knows of none.
"""

from collections.abc import Collection
from math import ceil

from connections import activity, keys
from connections.access import Clients
from connections.activity import BY_CONNECTOR
from connections.clients.errors import Paused, RemoteError, Unavailable, WrongTenant
from connections.config import configs
from connections.models import Connection
from sync.models import TenantState
from sync.people.directory import HIGHEST_THRESHOLD, Directory
from sync.people.guests import Guest
from sync.tenant.check import SAMPLE, cause_to_stop, look_for, sample

KEPT = "the connections file has keepReviewThreshold"
OTHER_SOURCE = "the tenant has records of another source system, which the setting governs too"


def threshold_for(records: int) -> int:
    """Regulars keep coming, so it leaves room for as many again."""
    return min(max(ceil(2 * records / 100), 1) * 100, HIGHEST_THRESHOLD)


def why_kept(connection: Connection) -> str:
    """Why the connector leaves the threshold alone. Empty if it may raise it."""
    # Connections with one key have one tenant, so what one of them says or has met holds for all.
    names = [connection.name, *connection.others_with_its_key]
    if any(configs()[name].keep_review_threshold for name in names):
        return KEPT
    aware = TenantState.objects.filter(connection__in=names, has_other_source=True)
    return OTHER_SOURCE if aware.exists() else ""


def forecast(connection: Connection, threshold: int, has_met_other_source: bool) -> str:
    """For a command that only looks, and so cannot tell a sync what it has met."""
    if threshold >= HIGHEST_THRESHOLD:
        return "The connector raises it no further, so past it a person goes on as a second guest"
    if kept := why_kept(connection):
        return f"The connector leaves it alone, since {kept}"
    if has_met_other_source:
        return (
            "The tenant has records of another source system, which the setting governs too. A "
            "sync may raise it before it meets one of them. To prevent that, put "
            "keepReviewThreshold: true in the connections file"
        )
    return "The connector raises it as regular guests need, until it meets another source system"


def raise_when_asked(clients: Clients, records: int, by: str) -> int:
    """For an operator who knows the tenant, and so may raise it where the connector does not."""
    # The entry may be a draft, so this checks the tenant without noting the result.
    if slots := sample(clients.connection, SAMPLE):
        state = TenantState.objects.get(connection=clients.connection)
        if cause := cause_to_stop(clients, state, look_for(clients, slots)):
            raise WrongTenant(f"The threshold was not raised: {cause}")
    elif keys.needs_confirming(clients.connection):
        raise WrongTenant(
            "The threshold was not raised: another connection has used this engineApiKey. If the "
            "two are meant to share a tenant, `resume --share-tenant` confirms that, and syncs"
        )
    return raise_to(clients, threshold_for(records), by)


def make_room(clients: Clients, directory: Directory, guests: Collection[Guest]) -> None:
    """Comes before the planned records of these guests are sent."""
    connection = clients.connection
    regulars = []
    for guest in guests:
        # A first record passes no threshold, which spares most deliveries the read.
        if guest.record_count > 1 and guest.record_count > directory.review_threshold:
            regulars.append(guest)

    # A profile may hide that some of a regular's records are another system's.
    if regulars and directory.review_threshold < HIGHEST_THRESHOLD and not why_kept(connection):
        directory.read_records(regulars, must_succeed=False)
    if directory.has_met_other_source:
        note_other_source(connection)
    if not regulars:
        return

    wanted = threshold_for(max(guest.record_count for guest in regulars))
    connection.tenant.note_threshold(directory.review_threshold)
    if wanted <= directory.review_threshold or why_kept(connection):
        return

    # This writes to the tenant, so it passes the same checks as records do.
    TenantState.objects.get(connection=connection).require_checked(clients.config)
    if connection.is_paused_now():
        raise Paused
    try:
        directory.review_threshold = raise_to(clients, wanted, BY_CONNECTOR)
        connection.tenant.note_threshold(directory.review_threshold)
    except Unavailable:
        raise
    except RemoteError as error:
        # One split regular is better than a hotel that stands still. Health tells of it.
        connection.report("the review threshold could not be raised", error)
        connection.tenant.store(is_raise_refused=True)


def raise_to(clients: Clients, wanted: int, by: str) -> int:
    """Gives the threshold that is then in force, which is never lower than before."""
    connection = clients.connection
    matching = clients.engine.matching()
    before = after = matching.review_threshold
    state = TenantState.objects.filter(connection=connection.name)
    if wanted > before:
        after = clients.engine.set_review_threshold(matching, wanted).review_threshold
        what = f"raised the tenant's reviewThreshold from {before:,} to {after:,}"
        activity.record(connection.name, by, what)
        if by == BY_CONNECTOR:
            state.filter(threshold_before_raise=None).update(threshold_before_raise=before)

    # `preview` may be given a connection that has no rows yet.
    if stored := state.first():
        stored.note_threshold(after)
    return after


def note_other_source(connection: Connection) -> None:
    unaware = TenantState.objects.filter(connection=connection, has_other_source=False)
    is_news = not connection.tenant.has_other_source and unaware.update(has_other_source=True)
    if not is_news:
        return

    connection.tenant.refresh_from_db(fields=["has_other_source", "threshold_before_raise"])
    if before := connection.tenant.threshold_before_raise:
        what = (
            "met a record of another source system in the tenant, and raises its reviewThreshold "
            f"no further. Before the connector first raised it, it was {before}"
        )
        activity.record(connection.name, BY_CONNECTOR, what)
