"""Where alerts go. A URL is a secret, so a channel is known by its position and scheme alone.

Apprise takes half a second to load, so each function imports it when it is needed.
"""

import logging
import re
import time
from dataclasses import dataclass, field
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from connections import activity
from guestgraph_apaleo.monitoring import messages
from guestgraph_apaleo.monitoring.receipt import TIMED_OUT, UNKNOWN, Receipt

if TYPE_CHECKING:
    from apprise import NotifyBase

log = logging.getLogger(__name__)

# Apprise's own splitting skips what it cannot read, and a comma may also be part of a URL.
BETWEEN_URLS = re.compile(r"[\s,;]+(?=\w+://)|\s+")
# Seconds. With Apprise's 4, a slow channel would take a message and then be sent it again.
ANSWER_WITHIN = 15
TEST_WITHIN = 20


@dataclass(frozen=True)
class Channel:
    position: int
    scheme: str
    url: str = field(repr=False)

    def __str__(self) -> str:
        return f"channel {self.position} ({self.scheme})"

    def service(self) -> "NotifyBase | None":
        from apprise import Apprise, AppriseAsset

        # With a time limit, Apprise sends from one pool, which a hanging channel could fill.
        asset = AppriseAsset(app_id=messages.PRODUCT, service_timeout=0)
        try:
            service = Apprise.instantiate(self.url, asset)
        except Exception:
            return None
        if service is None:
            return None

        # Email has only the first limit, for every step. `cto` and `rto` in the URL set them.
        for limit in ("socket_connect_timeout", "socket_read_timeout"):
            if limit not in vars(service):
                setattr(service, limit, ANSWER_WITHIN)
        return service

    def send(self, message: messages.Message) -> Receipt:
        """It may wait long, so each channel needs its own thread."""
        from apprise import Apprise, NotifyFormat

        receipt = Receipt()
        try:
            service = self.service()
            assert service is not None
            # Every service with several recipients calls this for each one that it has reached.
            service.mark_delivered = receipt.note_delivery  # type: ignore[method-assign]
            result = Apprise(service).notify(
                message.body,
                message.title,
                message.kind,
                # Declared as text, it is escaped for the services that read HTML or Markdown.
                NotifyFormat.TEXT,
                log_callback=receipt.note_log,
                log_level=logging.DEBUG,
            )
            if result:
                return Receipt(reached_someone=True)
        except Exception:
            log.exception("sending to alert %s broke off", self)

        receipt.failure = receipt.failure or UNKNOWN
        return receipt


class Outcome(NamedTuple):
    position: int
    scheme: str
    failure: str
    """Such as "the login was refused", and never a part of the URL. Empty if it worked."""

    @property
    def worked(self) -> bool:
        return not self.failure


def configured() -> list[Channel]:
    channels: list[Channel] = []
    for part in BETWEEN_URLS.split(settings.ALERT_URLS):
        url = part.strip(",;")
        if url:
            scheme = url.partition("://")[0].lower()
            channels.append(Channel(len(channels) + 1, scheme, url))

    bad_positions = [str(channel.position) for channel in channels if channel.service() is None]
    if bad_positions:
        raise ImproperlyConfigured(
            "CONNECTOR_ALERT_URLS must be Apprise URLs, such as jsons://host/path, with spaces or "
            f"commas between them. Correct the one at position {' and '.join(bad_positions)}."
        )
    return channels


def send_test(by: str) -> list[Outcome]:
    """Tries all channels at once, and only once. With none, it gives [] and records nothing."""
    channels = configured()
    message = messages.trial(by)
    receipts: dict[Channel, Receipt] = {}

    def send(channel: Channel) -> None:
        receipts[channel] = channel.send(message)

    threads = [Thread(target=send, args=[channel], daemon=True) for channel in channels]
    for thread in threads:
        thread.start()

    deadline = time.monotonic() + TEST_WITHIN
    for thread in threads:
        thread.join(deadline - time.monotonic())

    outcomes = []
    for channel in channels:
        receipt = receipts.get(channel, Receipt(failure=TIMED_OUT))
        failure = receipt.failure
        if failure and receipt.reached_someone:
            failure += ", but other recipients got the message"
        outcomes.append(Outcome(channel.position, channel.scheme, failure))

    if outcomes:
        worked = sum(outcome.worked for outcome in outcomes)
        what = f"sent a test alert, which {worked} of {len(outcomes)} channels took"
        activity.record(activity.EVERY_CONNECTION, by, what, failed=worked < len(outcomes))
    return outcomes
