"""The home page: every connection, the worst first."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from connections import file
from connections.models import Connection
from guestgraph_apaleo.console.chart import charts
from guestgraph_apaleo.models import is_silent, last_beats
from guestgraph_apaleo.monitoring import health
from guestgraph_apaleo.monitoring.status import ConnectionStatus, statuses


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    found = sorted(statuses(), key=worst_first)
    chart_of = charts([status.connection.name for status in found])
    context = {
        "title": "Overview",
        "rows": [(status, chart_of[status.connection.name]) for status in found],
        "troubled": sum(status.health.state != health.OK for status in found),
        "pending": sum(status.pending for status in found),
        "refused": sum(status.awaiting_retry for status in found),
        "splits": sum(status.splits for status in found),
        "workers": [(cluster, at, is_silent(at)) for cluster, at in last_beats().items()],
        "unserved_connections": Connection.objects.exclude(name__in=list(file.configs())),
    }
    return TemplateResponse(request, "console/overview.html", context)


def worst_first(status: ConnectionStatus) -> tuple[int, int, str]:
    verdict = status.health
    return -health.STATES.index(verdict.state), -len(verdict.reasons), status.connection.name
