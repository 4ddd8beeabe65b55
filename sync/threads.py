"""Network calls side by side. The threads touch no database, and never delay an exit."""

from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(call: Callable[[T], R], items: Sequence[T], width: int) -> list[R]:
    """The results in order. The first error ends the whole."""
    if len(items) <= 1:
        return [call(item) for item in items]
    with ThreadPool(min(width, len(items))) as pool:
        return list(pool.imap(call, items))


def one_ahead(items: Iterator[T]) -> Iterator[T]:
    """Produce the next item while the caller works on this one."""

    def step() -> T | None:
        return next(items, None)

    with ThreadPool(1) as pool:
        coming = pool.apply_async(step)
        while (item := coming.get()) is not None:
            coming = pool.apply_async(step)
            yield item
