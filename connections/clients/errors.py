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


class Cause(StrEnum):
    """The kind of a failure. It decides what an operator is told to do."""

    APALEO_DOWN = "APALEO_DOWN"
    ENGINE_DOWN = "ENGINE_DOWN"
    THROTTLED = "THROTTLED"
    CREDENTIALS = "CREDENTIALS"
    PERMISSION = "PERMISSION"
    WRONG_ACCOUNT = "WRONG_ACCOUNT"
    WRONG_TENANT = "WRONG_TENANT"
    UNREACHABLE = "UNREACHABLE"
    """Apaleo cannot reach the webhook."""
    MENDED = "MENDED"
    """A credential was refused, and has been accepted since."""
    UNKNOWN_GUESTS = "UNKNOWN_GUESTS"
    OTHER = "OTHER"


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
        self.side = side
        self.status = status
        self.code = code
        self.tracking_id = tracking_id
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
    """The other side itself says that it has no such thing."""


class WrongTenant(RemoteError):
    """The configured tenant or account is not the one that the connection has filled."""

    def __init__(self, reason: str) -> None:
        super().__init__(Side.ENGINE, "")
        self.args = (reason,)


class Stopped(Exception):
    """The connector itself ends or refuses the work. Neither Apaleo nor the engine has failed."""

    message = ""

    def __str__(self) -> str:
        return self.message or super().__str__()


class Paused(Stopped):
    message = "The connection is paused. Resume it first"


class KeyInDoubt(Stopped):
    message = (
        "Another connection has used its engineApiKey, so it stays paused. Correct the key and "
        "reload. If the two are meant to fill one tenant, which cannot be undone, resume it in the "
        "console, with `resume --share-tenant`, or with shareTenant=true in the API"
    )


class LeaseLost(Stopped):
    message = "The work was cancelled, or another process has taken it over"


class Outdated(Stopped):
    message = (
        "The connection has moved on to another entry than this process has. "
        "Reload it with the current file"
    )


class EntryDiffers(Stopped):
    message = (
        "The running service has another entry for it, or another ENGINE_SOURCE_SYSTEM, so nothing "
        "was done. Use the service's file and variables, or run `reload` if the change is meant"
    )


class Refilling(Stopped):
    message = (
        "A refill is dropping the old state, and nothing is sent meanwhile. "
        "If that refill broke off, run it again"
    )


class TenantChanged(Stopped):
    message = "The tenant was emptied or refilled meanwhile. Try again"


class MarksLapsed(Stopped):
    message = "The work was held up for so long that its lookups are out of date. Try again"


class Failure(NamedTuple):
    side: Side
    reason: str
    cause: Cause = Cause.OTHER

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        """Only our own errors keep their text: a foreign one may quote a row or a body."""
        if isinstance(error, RemoteError):
            return cls(error.side, str(error), cause_of(error))
        if isinstance(error, Stopped):
            return cls(Side.DATABASE, str(error))
        kind = type(error).__name__
        if isinstance(error, db.Error):
            return cls(Side.DATABASE, f"The database failed with {kind}")
        return cls(Side.DATABASE, f"The connector failed with {kind}; its log says where")


def cause_of(error: RemoteError) -> Cause:
    match error:
        case RemoteError(code="HealthcheckFailed"):
            return Cause.UNREACHABLE
        case Throttled():
            return Cause.THROTTLED
        case Unavailable(side=Side.APALEO):
            return Cause.APALEO_DOWN
        case Unavailable():
            return Cause.ENGINE_DOWN
        case WrongAccount():
            return Cause.WRONG_ACCOUNT
        case WrongTenant():
            return Cause.WRONG_TENANT
        case Denied(side=Side.APALEO, status=403):
            return Cause.PERMISSION
        case Denied():
            return Cause.CREDENTIALS
    return Cause.OTHER
