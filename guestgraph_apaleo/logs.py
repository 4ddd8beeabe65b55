"""One line per event, with no webhook secret and no text from a foreign exception."""

import io
import logging
import re
import select
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from traceback import extract_tb
from typing import Any

WEBHOOK_PATH = re.compile(r"(apaleo/+events/+)\S+", re.IGNORECASE)


class LineFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = record.getMessage()
        error = record.exc_info[1] if record.exc_info else None
        if error:
            # An exception's message can hold a row or a body; its type and place cannot.
            frames = extract_tb(error.__traceback__)[-6:]
            trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
            line += f" ({type(error).__name__} at {trail})"

        line = WEBHOOK_PATH.sub(r"\1***", line)
        # A line break or other control character is written as its escape.
        line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)

        at = datetime.fromtimestamp(record.created, UTC)
        return f"{at:%Y-%m-%dT%H:%M:%SZ} {record.levelname} {line}"


class Stderr(logging.Handler):
    """Looks standard error up for each line, since a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        # A full disk or a closed pipe costs the line, and not the work that it tells of.
        with suppress(OSError):
            sys.stderr.write(self.format(record) + "\n")


class Lossy(io.FileIO):
    """Drops what it cannot write. It waits a second for a stalled reader, but only once a stall."""

    patience = 1.0

    def write(self, data: Any, /) -> int:
        with suppress(OSError):
            _, writable, _ = select.select([], [self], [], self.patience)
            self.patience = 1.0 if writable else 0.0
            if writable:
                return super().write(data) or len(data)
        return len(data)


def unbuffer() -> None:
    """A buffer keeps what it could not write, and fails on it again at each fork and exit."""
    raw = Lossy(2, "w", closefd=False)
    sys.stderr = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
