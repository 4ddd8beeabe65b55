"""What the overview and a connection's page show of it, in a fixed number of queries."""

from collections.abc import Sequence
from typing import NamedTuple

from connections.templatetags.console import untracked
from guestgraph_apaleo.admin.chart import Chart, charts
from guestgraph_apaleo.monitoring.status import ConnectionStatus
from sync.models import ApaleoObject


class Card(NamedTuple):
    status: ConnectionStatus
    chart: Chart
    error_lasts: bool
    """Whether its last error is still the reason why something waits."""


def cards(statuses: Sequence[ConnectionStatus]) -> list[Card]:
    errors = {one.connection.name: untracked(one.connection.last_error_reason) for one in statuses}
    # An object's error begins with its type and id.
    ids = [error.partition(":")[0].partition(" ")[2] for error in errors.values()]
    failing = ApaleoObject.objects.filter(connection__in=list(errors), object_id__in=ids)
    lasting = {(r.connection_id, untracked(f"{r}: {r.reason}")) for r in failing.awaiting_retry()}

    def lasts(status: ConnectionStatus) -> bool:
        name = status.connection.name
        waits = [status.connection.inbox, *status.open_runs]
        reasons = [*status.health.reasons, *(job.wait_reason for job in waits)]
        return (name, errors[name]) in lasting or any(errors[name] in untracked(r) for r in reasons)

    chart_of = charts(list(errors))
    return [Card(one, chart_of[one.connection.name], lasts(one)) for one in statuses]
