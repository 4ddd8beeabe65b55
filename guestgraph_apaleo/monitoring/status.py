"""A connection's status: the facts, and the health that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from guestgraph_apaleo.monitoring.facts import Facts, gather
from guestgraph_apaleo.monitoring.health import Health, judge


@dataclass(frozen=True)
class ConnectionStatus(Facts):
    health: Health


def statuses(names: Sequence[str] = ()) -> list[ConnectionStatus]:
    return [ConnectionStatus(**vars(facts), health=judge(facts)) for facts in gather(names)]
