"""Fetches a credential from a variable or a file. No fault quotes a value, a name or a path."""

import json
import os
import stat
from pathlib import Path

MAX_BYTES = 64 * 1024
FORMS = "{env: NAME} or {file: PATH}"


class Unusable(Exception):
    """Its text completes the sentence "field ..."."""


def from_variable(name: str) -> str:
    value = os.environ.get(name, "")
    if not value.strip():
        raise Unusable("names a variable that is unset or empty")
    return value.rstrip("\r\n")


def from_file(path: str | Path, folder: Path = Path()) -> str:
    try:
        place = folder / Path(path).expanduser()
        status = place.stat()
        # Opening a pipe would wait for a writer, and `serve` with it.
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            raise Unusable("must name a plain file of at most 64 KiB")
        content = place.read_bytes()
    except OSError as fault:
        raise Unusable(f"names a file that cannot be read: {fault.strerror}") from None
    except (ValueError, RuntimeError):
        raise Unusable("must name a file by a valid path") from None
    try:
        # UTF-8, or the UTF-16 that PowerShell writes, with or without a byte-order mark.
        value = content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise Unusable("names a file that is not text in UTF-8") from None
    if not value.strip():
        raise Unusable("names a file that is empty")
    return value.rstrip("\r\n")
