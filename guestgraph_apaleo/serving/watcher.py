"""The child of `serve` that raises alerts. It needs no worker, so it can tell of their silence."""

import logging
import signal
import time
from ctypes import c_double
from threading import Thread

from django import db

from connections import config
from guestgraph_apaleo.monitoring import alerts, channels, outbox
from guestgraph_apaleo.monitoring.channels import Channel

log = logging.getLogger(__name__)

# In seconds.
LOOK_EVERY = 10
FINISH_WITHIN = 3


class Watcher:
    def __init__(self) -> None:
        self.channels = channels.configured()
        self.stopping = False
        self.senders: dict[Channel, Thread] = {}

    def once(self) -> None:
        config.catch_up()
        db.close_old_connections()
        try:
            outbox.drop_expired()
            alerts.look(self.channels)
        finally:
            # A thread for each channel, so that one that hangs holds up only its own alerts.
            for channel in self.channels:
                is_sending = channel in self.senders and self.senders[channel].is_alive()
                if not is_sending and outbox.next_for(channel):
                    self.senders[channel] = Thread(target=self.send, args=[channel], daemon=True)
                    self.senders[channel].start()

    def send(self, channel: Channel) -> None:
        try:
            while not self.stopping and outbox.send_next(channel):
                pass
        except Exception:
            log.exception("cannot send to alert %s; is the database up?", channel)
        finally:
            db.connection.close()


def run(pulse: c_double) -> None:
    watcher = Watcher()
    next_at = 0.0
    signal.signal(signal.SIGTERM, lambda *_: setattr(watcher, "stopping", True))
    while not watcher.stopping:
        pulse.value = now = time.monotonic()
        if now >= next_at:
            next_at = now + LOOK_EVERY
            try:
                watcher.once()
            except Exception:
                log.exception("cannot look for alerts; is the database up?")
                db.connection.close()
        time.sleep(0.25)

    # An alert that is cut off between its sending and its record would be sent again.
    deadline = time.monotonic() + FINISH_WITHIN
    for sender in watcher.senders.values():
        sender.join(deadline - time.monotonic())
