"""The home page: the connections page by page, the worst first."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from connections.admin.scope import limit_of, names_matching, visible
from connections.config import configs
from connections.jobs import Cluster
from connections.models import LEFT_SUBSCRIBED, Connection, Instance
from deliveries.models import Delivery
from guestgraph_apaleo.admin import fleet
from guestgraph_apaleo.admin.chart import charts
from guestgraph_apaleo.models import is_silent, last_beats
from guestgraph_apaleo.monitoring import health
from guestgraph_apaleo.monitoring.status import ConnectionStatus, statuses
from sync.models import ApaleoObject, HeldGuestId

PER_PAGE = 15
PAUSED = "PAUSED"
ORDER = [health.FAILING, health.WARNING, PAUSED, health.OK]


def context(request: HttpRequest) -> dict[str, Any]:
    typed = request.GET.get("name", "").strip()
    state = request.GET.get("state", "")
    names = names_matching(request, typed)
    # With no names, `statuses` would give every connection.
    everything = statuses(names) if names else []
    everything.sort(key=worst_first)

    counts = Counter(state_of(status) for status in everything)
    state_counts = []
    for offered_state in ORDER:
        if counts[offered_state] or offered_state == state:
            state_counts.append((offered_state, counts[offered_state]))

    unpaused = [status for status in everything if not status.connection.paused_at]
    troubled = sum(status.health.needs_attention for status in unpaused)

    matching = [status for status in everything if state in ("", state_of(status))]
    page = Paginator(matching, PER_PAGE).get_page(request.GET.get("p"))
    chart_of = charts([status.connection.name for status in page])
    unserved = [name for name in names if name not in configs()]

    return {
        "title": "Overview",
        "may_act": fleet.may_act(request),
        "buttons": fleet.buttons(),
        "total": len(everything),
        "troubled": troubled,
        "starting": counts[health.FAILING] + counts[health.WARNING] - troubled,
        "paused": counts[PAUSED],
        "states": state_counts,
        "state": state,
        "typed": typed,
        "has_filters": bool(len(names) > PER_PAGE or typed or state),
        "page": page,
        "cards": [(status, chart_of[status.connection.name]) for status in page],
        "unserved_connections": unserved,
        "is_limited": limit_of(request) is not None,
        **tiles(request, names),
        **notices(request),
    }


def state_of(status: ConnectionStatus) -> str:
    if status.connection.paused_at:
        return PAUSED
    return status.health.state


def worst_first(status: ConnectionStatus) -> tuple[int, int, str]:
    return ORDER.index(state_of(status)), -len(status.health.reasons), status.connection.name


def tiles(request: HttpRequest, names: list[str]) -> dict[str, Any]:
    """Each counts the rows of the list that it opens."""
    workers = []
    for cluster, beat_at in last_beats().items():
        workers.append((Cluster(cluster).label, beat_at, is_silent(beat_at)))

    def rows_of(model: Any) -> Any:
        return visible(request, model).filter(connection__in=names)

    return {
        "pending": rows_of(Delivery).pending().count(),
        "refused": rows_of(ApaleoObject).awaiting_retry().count(),
        "splits": rows_of(HeldGuestId).awaiting_person().count(),
        "workers": workers,
    }


def notices(request: HttpRequest) -> dict[str, Any]:
    # Not for a limited user: an instance's refusal quotes the file, and so other connections.
    running = []
    if limit_of(request) is None:
        running = list(Instance.objects.running())

    files_differ = len({instance.fingerprint for instance in running}) > 1
    has_refusal = any(instance.refusal for instance in running)
    left = list(visible(request, Connection).left_subscribed().values_list("name", flat=True))
    return {
        "instances": running,
        "files_differ": files_differ,
        "left_subscribed": left,
        "left_advice": LEFT_SUBSCRIBED,
        "has_notices": bool(files_differ or left or has_refusal),
    }
