"""The home page: the connections page by page, the worst first."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from connections.admin.scope import connection_names, limit_of, visible
from connections.config import configs
from connections.jobs import Cluster
from connections.models import LEFT_SUBSCRIBED, Connection, Instance
from deliveries.models import Delivery
from guestgraph_apaleo.admin import fleet
from guestgraph_apaleo.admin.cards import cards
from guestgraph_apaleo.models import is_silent, last_beats
from guestgraph_apaleo.monitoring import health
from guestgraph_apaleo.monitoring.status import ConnectionStatus, statuses
from sync.models import ApaleoObject, HeldGuestId

PER_PAGE = 15
PAUSED = "PAUSED"
ORDER = [health.FAILING, health.WARNING, PAUSED, health.OK]


def context(request: HttpRequest) -> dict[str, Any]:
    names = connection_names(request)
    everything = sorted(statuses(names) if names else [], key=worst_first)
    counts = Counter(map(state_of, everything))
    typed, state = request.GET.get("name", "").strip(), request.GET.get("state", "")

    def has_name(*texts: str) -> bool:
        return any(typed.casefold() in text.casefold() for text in texts)

    found = [
        one
        for one in everything
        if state in ("", state_of(one))
        and has_name(one.connection.name, one.connection.tenant_label, one.connection.account)
    ]
    page = Paginator(found, PER_PAGE).get_page(request.GET.get("p"))
    unserved = [name for name in names if name not in configs() and has_name(name)]
    return {
        "title": "Overview",
        "may_act": fleet.may_act(request),
        "buttons": fleet.buttons(),
        "total": len(everything),
        "troubled": counts[health.FAILING] + counts[health.WARNING],
        "paused": counts[PAUSED],
        "states": [(one, counts[one]) for one in ORDER if counts[one] or one == state],
        "state": state,
        "typed": typed,
        "has_filters": bool(len(names) > PER_PAGE or typed or state),
        "page": page,
        "cards": cards(list(page)),
        "unserved_connections": unserved,
        "is_limited": limit_of(request) is not None,
        **tiles(request),
        **notices(request),
    }


def state_of(status: ConnectionStatus) -> str:
    return PAUSED if status.connection.paused_at else status.health.state


def worst_first(status: ConnectionStatus) -> tuple[int, int, str]:
    return ORDER.index(state_of(status)), -len(status.health.reasons), status.connection.name


def tiles(request: HttpRequest) -> dict[str, Any]:
    """Each counts the rows of the list that it opens."""
    beats = last_beats().items()
    return {
        "pending": visible(request, Delivery).pending().count(),
        "refused": visible(request, ApaleoObject).awaiting_retry().count(),
        "splits": visible(request, HeldGuestId).awaiting_person().count(),
        "workers": [(Cluster(cluster).label, at, is_silent(at)) for cluster, at in beats],
    }


def notices(request: HttpRequest) -> dict[str, Any]:
    # Not for a limited user: an instance's refusal quotes the file, and so other connections.
    running = list(Instance.objects.running()) if limit_of(request) is None else []
    files_differ = len({one.fingerprint for one in running}) > 1
    left = list(visible(request, Connection).left_subscribed().values_list("name", flat=True))
    return {
        "instances": running,
        "files_differ": files_differ,
        "left_subscribed": left,
        "left_advice": LEFT_SUBSCRIBED,
        "has_notices": bool(files_differ or left or any(one.refusal for one in running)),
    }
