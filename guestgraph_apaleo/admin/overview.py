"""The home page: every connection, the worst first."""

from typing import Any

from django.http import HttpRequest

from connections.admin.base import connection_names
from connections.config import configs
from guestgraph_apaleo.admin.chart import charts
from guestgraph_apaleo.models import is_silent, last_beats
from guestgraph_apaleo.monitoring import health
from guestgraph_apaleo.monitoring.status import ConnectionStatus, statuses


def context(request: HttpRequest) -> dict[str, Any]:
    names = connection_names(request)
    found = sorted(statuses(names) if names else [], key=worst_first)
    chart_of = charts([status.connection.name for status in found])
    return {
        "title": "Overview",
        "rows": [(status, chart_of[status.connection.name]) for status in found],
        "troubled": sum(status.health.state != health.OK for status in found),
        "pending": sum(status.pending for status in found),
        "refused": sum(status.awaiting_retry for status in found),
        "splits": sum(status.splits for status in found),
        "workers": [(cluster, at, is_silent(at)) for cluster, at in last_beats().items()],
        "unserved_connections": [name for name in names if name not in configs()],
    }


def worst_first(status: ConnectionStatus) -> tuple[int, int, str]:
    verdict = status.health
    return -health.STATES.index(verdict.state), -len(verdict.reasons), status.connection.name
