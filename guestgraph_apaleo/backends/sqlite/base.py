"""SQLite that does not go on writing to a file that was deleted."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    @property
    def path(self) -> Path:
        return Path(self.settings_dict["NAME"])

    def inode(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_ino
        return None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The settings have made the file. Never open an empty one in its place.
        existing = {"database": f"{self.path.as_uri()}?mode=rw"}
        connection = super().get_new_connection(conn_params | existing)
        self.opened_inode = self.inode()
        return connection

    def is_usable(self) -> bool:
        return self.inode() == self.opened_inode

    def set_log_aside(self) -> None:
        """SQLite would apply a lost file's write-ahead log to whatever takes that file's place."""
        for suffix in ("-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").rename(f"{self.path}{suffix}.old")

    @contextmanager
    def migrating(self) -> Iterator[None]:
        """Processes that start together queue here, so that only the first one migrates."""
        with Path(f"{self.path}.lock").open("w") as lock, self.cursor() as cursor:
            fcntl.flock(lock, fcntl.LOCK_EX)
            cursor.execute("pragma journal_mode = wal").fetchone()
            yield
