"""Whatever the edits, order of events and faults, the engine ends up with Apaleo's people.

At no step do two people share a guest, though they share contacts with each other and with the
customers of a second source system.

`CONVERGENCE_EXAMPLES=500 make test-slow ARGS=tests/convergence` tries that many random histories in
place of the seeded ones, and shrinks one that fails.
"""

import os

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.convergence.machine import Hotel
from tests.convergence.mishaps import BetweenPages
from tests.harness import crm
from tests.harness.late import LateEngine

RANDOM_EXAMPLES = int(os.environ.get("CONVERGENCE_EXAMPLES") or 0)
SETTINGS = settings(
    stateful_step_count=40,
    derandomize=not RANDOM_EXAMPLES,
    phases=[Phase.generate, Phase.shrink] if RANDOM_EXAMPLES else [Phase.generate],
    database=None,
    deadline=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


def play_histories(world, count):
    """Gives the source systems with whose people a contact was shared."""
    world.clock.stop()
    world.apaleo.page_cap = 2
    between_pages = BetweenPages(world.apaleo)
    late_engine = LateEngine(world.engine, world.clock)
    shared_with = set()

    def new_history():
        return Hotel(world, between_pages, late_engine, shared_with)

    run_state_machine_as_test(new_history, settings=settings(SETTINGS, max_examples=count))
    return shared_with


@pytest.mark.both_databases
def test_a_few_histories_converge(world):
    play_histories(world, 3)


@pytest.mark.slow
def test_every_history_ends_with_apaleos_people_in_the_engine_and_nobody_mixed(world):
    shared_with = play_histories(world, RANDOM_EXAMPLES or 24)

    if not RANDOM_EXAMPLES:
        assert shared_with == {"apaleo", crm.SOURCE_SYSTEM}, "The histories share too few contacts"
