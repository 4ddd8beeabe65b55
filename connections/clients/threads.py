"""Network calls side by side. The threads touch no database, and never delay an exit."""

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
    with ThreadPool(min(width, len(items))) as pool:
        return list(pool.imap(call, items))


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
