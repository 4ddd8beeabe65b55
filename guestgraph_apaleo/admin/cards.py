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
    last_errors = {}
    for status in statuses:
        last_errors[status.connection.name] = untracked(status.connection.last_error_reason)
    object_errors = lasting_object_errors(last_errors)
    chart_of = charts(list(last_errors))

    connection_cards = []
    for status in statuses:
        name = status.connection.name
        error = last_errors[name]
        error_lasts = (name, error) in object_errors or is_current_reason(error, status)
        connection_cards.append(Card(status, chart_of[name], error_lasts))
    return connection_cards


def lasting_object_errors(last_errors: dict[str, str]) -> set[tuple[str, str]]:
    """The connection and the present error of each named object that still awaits a retry."""
    object_ids = []
    for error in last_errors.values():
        # An object's error reads "type id: reason".
        type_and_id, _, _ = error.partition(":")
        _, _, object_id = type_and_id.partition(" ")
        object_ids.append(object_id)

    rows = ApaleoObject.objects.filter(connection__in=list(last_errors), object_id__in=object_ids)
    errors = set()
    for row in rows.awaiting_retry():
        errors.add((row.connection_id, untracked(f"{row}: {row.reason}")))
    return errors


def is_current_reason(error: str, status: ConnectionStatus) -> bool:
    reasons = [*status.health.reasons, status.connection.inbox.wait_reason]
    for run in status.open_runs:
        reasons.append(run.wait_reason)
    return any(error in untracked(reason) for reason in reasons)
