"""Shows long work: a bar on a terminal, and a plain line now and then anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

LINE_EVERY = 5.0

Show = Callable[[int, int | None, float | None], None]
"""Takes how many are done, of how many, and how many a second."""


@contextmanager
def progress(title: str) -> Iterator[Show]:
    if not sys.stderr.isatty():
        next_line = 0.0

        def show(done: int, total: int | None, rate: float | None) -> None:
            nonlocal next_line
            if done and time.monotonic() >= next_line:
                next_line = time.monotonic() + LINE_EVERY
                print(f"{title}: {describe(done, total, rate)}", file=sys.stderr, flush=True)

        yield show
        return

    # Imported here because it is a tenth of the start-up time of a command in a script.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[text]}"),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task(title, total=None, text="")
        yield lambda done, total, rate: display.update(
            task, completed=done, total=total, text=describe(done, total, rate)
        )


def describe(done: int, total: int | None, rate: float | None) -> str:
    if total is None or not rate:
        return f"{done:,} of {total:,}" if total else f"{done:,}"
    left = timedelta(seconds=round(max(total - done, 0) / rate))
    return f"{done:,} of {total:,}, {rate:,.0f} a second, {left} left"
