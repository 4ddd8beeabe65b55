"""Hands a value from one process to all that it has forked, through memory and never a disk."""

import mmap
import pickle
import struct
from typing import Generic, TypeVar, cast

T = TypeVar("T")

# A version, which is odd during a write, and the length of what follows. A lock would stay taken
# if a reader were killed.
HEAD = struct.Struct("QQ")


class Snapshot(Generic[T]):
    def __init__(self) -> None:
        self.memory, self.version = mmap.mmap(-1, 2**25), 0

    def publish(self, value: T) -> None:
        content = pickle.dumps(value)
        HEAD.pack_into(self.memory, 0, self.version + 1, len(content))
        self.memory[HEAD.size : HEAD.size + len(content)] = content
        self.version += 2
        HEAD.pack_into(self.memory, 0, self.version, len(content))

    def has_news(self) -> bool:
        return bool(HEAD.unpack_from(self.memory)[0] != self.version)

    def take(self) -> T:
        while True:
            version, length = head = HEAD.unpack_from(self.memory)
            content = self.memory[HEAD.size : HEAD.size + length]
            if version % 2 == 0 and head == HEAD.unpack_from(self.memory):
                self.version = version
                return cast(T, pickle.loads(content))
