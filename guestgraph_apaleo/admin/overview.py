"""The home page: the connections page by page, the worst first."""

from collections import Counter
from typing import Any

from django.conf import settings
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
from guestgraph_apaleo.monitoring.status import FAILING, OK, WARNING, statuses
from sync.models import ApaleoObject, HeldGuestId

PER_PAGE = 15
ORDER = [FAILING, WARNING, "PAUSED", OK]


def context(request: HttpRequest) -> dict[str, Any]:
    typed = request.GET.get("name", "").strip()
    state = request.GET.get("state", "")
    names = names_matching(request, typed)
    # With no names, `statuses` would give every connection.
    everything = statuses(names) if names else []
    everything.sort(key=lambda one: (ORDER.index(one.shown_state), -len(one.health.findings)))

    counts = Counter(status.shown_state for status in everything)
    troubled = 0
    for status in everything:
        is_only_starting = all(finding.is_passing for finding in status.health.findings)
        troubled += not status.connection.paused_at and not is_only_starting

    matching = [status for status in everything if state in ("", status.shown_state)]
    page = Paginator(matching, PER_PAGE).get_page(request.GET.get("p"))
    chart_of = charts([status.connection.name for status in page])

    # Not for a limited user: an instance's refusal quotes the file, and so other connections.
    is_limited = limit_of(request) is not None
    running = [] if is_limited else list(Instance.objects.running())
    files_differ = len({instance.fingerprint for instance in running}) > 1
    left = list(visible(request, Connection).left_subscribed().values_list("name", flat=True))

    # Each tile counts the rows of the list that it opens.
    def rows_of(model: Any) -> Any:
        return visible(request, model).filter(connection__in=names)

    return {
        "title": "Overview",
        "may_act": fleet.may_act(request),
        "has_alerts": bool(settings.ALERT_URLS),
        "total": len(everything),
        "troubled": troubled,
        "starting": counts[FAILING] + counts[WARNING] - troubled,
        "paused": counts["PAUSED"],
        "instances": running,
        "files_differ": files_differ,
        "left_subscribed": left,
        "left_advice": LEFT_SUBSCRIBED,
        "has_notices": bool(files_differ or left or any(one.refusal for one in running)),
        "pending": rows_of(Delivery).pending().count(),
        "refused": rows_of(ApaleoObject).awaiting_retry().count(),
        "splits": rows_of(HeldGuestId).awaiting_person().count(),
        "workers": [(Cluster(name).label, at, is_silent(at)) for name, at in last_beats().items()],
        "states": [(one, counts[one]) for one in ORDER if counts[one] or one == state],
        "state": state,
        "typed": typed,
        "has_filters": bool(len(names) > PER_PAGE or typed or state),
        "page": page,
        "cards": [(status, chart_of[status.connection.name]) for status in page],
        "unserved_connections": [name for name in names if name not in configs()],
        "is_limited": is_limited,
    }
