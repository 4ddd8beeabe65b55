"""Makes a download whole before it is sent.

Its length is then known, so a reader can tell behind any proxy that it broke off. And the web
server sends a finished file without a thread, however slowly it is read.
"""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from io import BytesIO
from tempfile import TemporaryFile
from threading import BoundedSemaphore, Lock
from typing import IO
from weakref import WeakValueDictionary

from django.conf import settings

log = logging.getLogger(__name__)

# In bytes. Up to this size it is sent from memory like any other answer, and frees its place.
SMALL = 256 * 1024

# Making a file takes one of a web process's four threads, so this leaves two to everything else.
# It is the only limit that connections share, and no reader has a say in how long it is held.
makers = BoundedSemaphore(2)
# Sending takes only disk space. One file for each connection and caller bounds that, so slow
# readers keep only themselves waiting.
files: WeakValueDictionary[tuple[str, str], IO[bytes]] = WeakValueDictionary()
files_lock = Lock()


class NoRoom(Exception):
    """The message is for whoever asked for the download."""

    retry_after = 10


def spool(pieces: Iterable[str], connection_name: str, by: str) -> IO[bytes]:
    """The text in a file without a name, which is gone when the caller closes it."""
    try:
        with ExitStack() as making, ExitStack() as unless_sent:
            with files_lock:
                last = files.get((connection_name, by))
                if (last is not None and not last.closed) or not makers.acquire(blocking=False):
                    raise NoRoom("Other exports are being downloaded. Try again in a moment.")
                making.callback(makers.release)

                settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
                file = unless_sent.enter_context(TemporaryFile(dir=settings.DATA_DIR))
                files[connection_name, by] = file

            for piece in pieces:
                file.write(piece.encode())

            size = file.tell()
            file.seek(0)
            if size <= SMALL:
                return BytesIO(file.read())

            unless_sent.pop_all()
            return file
    except OSError as fault:
        log.error('cannot write an export to "%s": %s', settings.DATA_DIR, fault.strerror)
        raise NoRoom(
            "The connector cannot write the export to its data folder. Check that "
            "CONNECTOR_DATA_DIR is writable and has free space."
        ) from None
