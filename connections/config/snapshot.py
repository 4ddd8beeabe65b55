"""Hands a value from one process to all that it has forked, through memory and never a disk."""

import mmap
import pickle
from ctypes import c_int64
from typing import Generic, TypeVar, cast

T = TypeVar("T")

LARGEST_VALUE = 16 * 2**20


class Snapshot(Generic[T]):
    """Versions go into two buffers by turns, so the newest is never the one being written.

    A lock would do the same, but would stay taken if a reader were killed.
    """

    def __init__(self) -> None:
        self.buffers = [mmap.mmap(-1, LARGEST_VALUE), mmap.mmap(-1, LARGEST_VALUE)]
        self.newest_version = c_int64.from_buffer(mmap.mmap(-1, 8))
        self.own_version = 0

    def publish(self, value: T) -> None:
        content = pickle.dumps(value)
        self.own_version += 1
        self.buffers[self.own_version % 2][: len(content)] = content
        self.newest_version.value = self.own_version

    def has_news(self) -> bool:
        return self.newest_version.value != self.own_version

    def take(self) -> T:
        version = self.newest_version.value
        value = pickle.loads(self.buffers[version % 2])
        self.own_version = version
        return cast(T, value)
