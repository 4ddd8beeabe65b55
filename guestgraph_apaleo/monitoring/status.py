"""A connection's status: the facts, and the health that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from guestgraph_apaleo.monitoring import health
from guestgraph_apaleo.monitoring.facts import Facts, gather
from guestgraph_apaleo.monitoring.findings import Finding

OK = "OK"
WARNING = "WARNING"
FAILING = "FAILING"
# From best to worst.
STATES = (OK, WARNING, FAILING)


@dataclass(frozen=True)
class Health:
    state: str
    findings: list[Finding]
    """The worst first."""

    @property
    def reasons(self) -> list[str]:
        return [str(finding) for finding in self.findings]


@dataclass(frozen=True)
class ConnectionStatus(Facts):
    health: Health

    @property
    def shown_state(self) -> str:
        """In the console, a pause takes the place of the health."""
        return "PAUSED" if self.connection.paused_at else self.health.state


def statuses(names: Sequence[str] = ()) -> list[ConnectionStatus]:
    return [ConnectionStatus(**vars(facts), health=judge(facts)) for facts in gather(names)]


def judge(facts: Facts) -> Health:
    findings = [*health.of_setup(facts), *health.of_tenant(facts)]
    if facts.connection.paused_at:
        # An operator has it in hand, so it never counts as failing. What a resume meets is told.
        return Health(WARNING, [*health.of_pause(facts), *findings])

    findings += health.of_workers(facts)
    findings += health.of_inbox(facts)
    findings += health.of_subscription(facts)
    findings += health.of_schedule(facts)
    findings += health.of_runs(facts)
    is_held_up = bool(facts.connection.inbox.failures) or any(one.is_failing for one in findings)
    findings += health.of_backlog(facts, is_held_up)
    findings += health.of_objects(facts)
    if not findings:
        return Health(OK, [])

    findings.sort(key=lambda finding: finding.is_failing, reverse=True)
    return Health(FAILING if findings[0].is_failing else WARNING, findings)
