"""Network calls side by side. The threads touch no database, and never delay an exit."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Generic, Self, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(call: Callable[[T], R], items: Sequence[T], width: int) -> list[R]:
    """The results in order. The first error ends the whole."""
    if len(items) <= 1:
        return [call(item) for item in items]

    # Each thread takes its next item itself. A pool's queues would cost a tenth of each call.
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}

    def work_off(_: int) -> None:
        while True:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            results[place] = call(item)

    threads = min(width, len(items))
    try:
        with ThreadPool(threads) as pool:
            list(pool.imap_unordered(work_off, range(threads)))
    finally:
        waiting.clear()
    return [results[place] for place in range(len(items))]


class OneAhead(Generic[T]):
    """Iterates, and produces the next item while the caller works on this one."""

    def __init__(self, items: Iterator[T]) -> None:
        self.step = partial(next, items, None)

    def __enter__(self) -> Self:
        self.pool = ThreadPool(1)
        self.coming: AsyncResult[T | None] = self.pool.apply_async(self.step)
        return self

    def __exit__(self, *error: object) -> None:
        self.pool.terminate()

    def __iter__(self) -> Iterator[T]:
        while (item := self.coming.get()) is not None:
            self.coming = self.pool.apply_async(self.step)
            yield item

    def has_next_ready(self) -> bool:
        return self.coming.ready() and self.coming.successful() and self.coming.get() is not None
