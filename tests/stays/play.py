"""Puts waves of versions into an account, silently. Each step is a moment to sync."""

from collections.abc import Iterator

from guestgraph_apaleo.sandbox import Account

from .history import Waves


def as_they_happen(account: Account, waves: Waves) -> Iterator[int]:
    """One wave at each step, with its number.

    A sync at each step meets every version. A reconciliation misses the edits of bookers.
    """
    for number, wave in enumerate(waves, 1):
        account.play(wave)
        yield number


def as_a_backfill(account: Account, waves: Waves) -> Iterator[int]:
    """One step, to the state in which the waves end."""
    newest = {}
    for wave in waves:
        for version in wave:
            newest[version.kind, version.document["id"]] = version
    return as_they_happen(account, [list(newest.values())])
