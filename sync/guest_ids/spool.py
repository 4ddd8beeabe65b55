"""Makes a download whole before it is sent.

Its length is then known, so a reader can tell behind any proxy that it broke off. And the web
server sends a finished file without a thread, however slowly it is read.
"""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from io import BytesIO
from tempfile import TemporaryFile
from threading import Lock
from typing import IO
from weakref import WeakValueDictionary

from django.conf import settings

log = logging.getLogger(__name__)

# Files that one web process is making or sending. This bounds their disk space, and leaves half
# of its threads to the webhook.
MOST_OPEN = 2
# In bytes. Up to this size it is sent from memory like any other answer, and frees its place.
SMALL = 256 * 1024

# One for each connection, so that one hotel's slow readers do not take every place.
files: WeakValueDictionary[str, IO[bytes]] = WeakValueDictionary()
files_lock = Lock()


class NoRoom(Exception):
    """The message is for whoever asked for the download."""


def spool(pieces: Iterable[str], connection_name: str) -> IO[bytes]:
    """The text in a file without a name, which is gone when the caller closes it."""
    try:
        with ExitStack() as cleanup:
            file = cleanup.enter_context(open_file(connection_name))
            for piece in pieces:
                file.write(piece.encode())

            size = file.tell()
            file.seek(0)
            if size <= SMALL:
                return BytesIO(file.read())

            cleanup.pop_all()
            return file
    except OSError as fault:
        log.error('cannot write an export to "%s": %s', settings.DATA_DIR, fault.strerror)
        raise NoRoom(
            "The connector cannot write the export to its data folder. Check that "
            "CONNECTOR_DATA_DIR is writable and has free space."
        ) from None


def open_file(connection_name: str) -> IO[bytes]:
    with files_lock:
        busy = [name for name, file in files.items() if not file.closed]
        if len(busy) >= MOST_OPEN or connection_name in busy:
            raise NoRoom("Other exports are being downloaded. Try again in a moment.")

        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115
        files[connection_name] = file
        return file
