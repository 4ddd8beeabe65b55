"""What can go wrong at Apaleo or the engine. The text of each error is safe to log and store."""

from enum import StrEnum
from typing import NamedTuple

from django import db


class Side(StrEnum):
    APALEO = "APALEO"
    ENGINE = "ENGINE"
    DATABASE = "DATABASE"

    @property
    def subject(self) -> str:
        return {"APALEO": "Apaleo", "ENGINE": "The engine", "DATABASE": "The database"}[self]


class RemoteError(Exception):
    """A call that will fail the same way until someone changes something."""

    def __init__(
        self,
        side: Side,
        what: str,
        *,
        status: int | None = None,
        code: str = "",
        tracking_id: str = "",
    ) -> None:
        self.side, self.status, self.code, self.tracking_id = side, status, code, tracking_id
        super().__init__(f"{side.subject} {what}")


class Unavailable(RemoteError):
    """A passing fault: no answer, a 5xx, or an answer that is not what the API sends."""


class Dropped(Unavailable):
    """The socket was refused or closed."""


class TimedOut(Unavailable):
    """No whole answer came within a request's full time."""


class OutOfTime(TimedOut):
    """The task's deadline came first, which is nobody's fault yet."""


class Throttled(Unavailable):
    retry_after: float | None = None


class Denied(RemoteError):
    """The credentials are wrong, or lack a permission."""


class WrongAccount(Denied):
    """The credentials are those of another Apaleo account."""


class NotFound(RemoteError):
    is_problem = False
    """Whether it came as problem details. The engine's own do, and a proxy's do not."""


class WrongTenant(RemoteError):
    """The configured tenant or account is not the one that the connection's state is of."""

    def __init__(self, reason: str) -> None:
        super().__init__(Side.ENGINE, "")
        self.args = (reason,)


class Stopped(Exception):
    """The work was cancelled, or another process has taken it over."""


class Outdated(Stopped):
    """The connection has moved on to a configuration that this process has not read."""

    def __str__(self) -> str:
        return (
            "The connection has moved on to another tenant or webhook secret since this process "
            "read its configuration, so it does nothing for it. Reload it with the current file"
        )


class Paused(Stopped):
    def __str__(self) -> str:
        return "The connection is paused. Resume it first"


class Failure(NamedTuple):
    side: Side
    reason: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        """Only our own errors keep their text: a foreign one may quote a row or a body."""
        if isinstance(error, RemoteError):
            return cls(error.side, str(error))
        if isinstance(error, Stopped):
            return cls(
                Side.DATABASE, str(error) or "The connection's state changed meanwhile. Try again"
            )
        kind = type(error).__name__
        if isinstance(error, db.Error):
            return cls(Side.DATABASE, f"The database failed with {kind}")
        return cls(Side.DATABASE, f"The connector failed with {kind}; its log says where")
