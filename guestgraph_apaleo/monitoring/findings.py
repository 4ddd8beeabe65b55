"""One thing that is wrong with a connection, and the next step for each kind of failure."""

from dataclasses import dataclass

from connections.clients.errors import Cause

# These come before the error's own words, which are for whoever has to dig.
SUMMARIES: dict[str, str] = {
    Cause.APALEO_DOWN: "Apaleo is not answering",
    Cause.ENGINE_DOWN: "The engine is not answering",
    Cause.CREDENTIALS: "A credential is refused",
}
WAIT = "The work goes on by itself when it is back."
NEXT_STEPS: dict[str, str] = {
    Cause.APALEO_DOWN: WAIT,
    Cause.ENGINE_DOWN: WAIT,
    Cause.THROTTLED: "The work goes on by itself when the rate limit allows.",
    Cause.CREDENTIALS: "Correct the connections file, and reload.",
    Cause.PERMISSION: "Give the client that permission in Apaleo.",
    Cause.UNREACHABLE: "Check that Apaleo can reach CONNECTOR_PUBLIC_URL.",
    Cause.MENDED: "The key has worked since. Refresh the guest ids again.",
    Cause.UNKNOWN_GUESTS: "Run a full sync and `verify --repair`, and then refresh.",
}
OTHERWISE = "If this lasts, read the log of `serve`."


@dataclass(frozen=True)
class Finding:
    text: str
    figures: str = ""
    """Counts, times and ids. Alerts leave them out, so that hotels with one cause share a line."""
    place: str = ""
    """Where in the console to act: `deliveries`, `refused`, `clashed`, `splits` or `threshold`."""
    is_failing: bool = False
    """Otherwise it is a warning."""
    is_passing: bool = False
    """It is part of starting, and ends by itself."""

    def __str__(self) -> str:
        return f"{self.text} {self.figures}".strip()


def failing(text: str) -> Finding:
    return Finding(text, is_failing=True)


def next_step(cause: str) -> str:
    return NEXT_STEPS.get(cause, OTHERWISE)


def explain(cause: str, reason: str, step: str = "") -> str:
    step = step or next_step(cause)
    if cause in SUMMARIES:
        return f"{SUMMARIES[cause]}. {step} Details: {reason}."
    return f"{reason}. {step}"
