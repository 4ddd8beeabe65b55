"""Does one thing again and again, beside the faults."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event


@contextmanager
def every(seconds, act):
    """What `act` raises comes out at the end of the block, so that it cannot stop unnoticed."""
    stop = Event()

    def repeat():
        while not stop.wait(seconds):
            act()

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
    repeating.result()
