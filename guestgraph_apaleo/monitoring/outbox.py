"""Each channel's queue of alerts: sent in order, by one instance, until the channel takes them."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from guestgraph_apaleo.models import QueuedAlert
from guestgraph_apaleo.monitoring.channels import Channel
from guestgraph_apaleo.monitoring.messages import Message

log = logging.getLogger(__name__)

# How long other instances leave an alert to the one that is sending it.
CLAIM = timedelta(minutes=2)
FIRST_WAIT = timedelta(seconds=15)
LONGEST_WAIT = timedelta(minutes=10)
GIVE_UP_AFTER = timedelta(days=1)


def queue(message: Message, channels: Sequence[Channel]) -> None:
    now = timezone.now()
    fields = {"queued_at": now, "due_at": now, **message._asdict()}
    QueuedAlert.objects.bulk_create(QueuedAlert(channel=str(one), **fields) for one in channels)


def next_for(channel: Channel) -> QueuedAlert | None:
    """Only ever the oldest, so that no recovery overtakes its failure."""
    alert = QueuedAlert.objects.filter(channel=str(channel)).order_by("pk").first()
    if not alert:
        return None

    now = timezone.now()
    was_set_by_fast_clock = alert.due_at > now + 2 * LONGEST_WAIT
    return alert if alert.due_at <= now or was_set_by_fast_clock else None


def send_next(channel: Channel) -> bool:
    """Whether an alert went out."""
    alert = next_for(channel)
    if not alert:
        return False

    row = QueuedAlert.objects.filter(pk=alert.pk)
    unclaimed = row.filter(attempts=alert.attempts)
    if not unclaimed.update(attempts=alert.attempts + 1, due_at=timezone.now() + CLAIM):
        return False

    receipt = channel.send(Message(alert.kind, alert.title, alert.body))
    # Another try would repeat it to those who have it, and keep later alerts from them.
    if receipt.reached_someone:
        row.delete()
        if receipt.failure:
            log.error(
                'alert %s took "%s" for only some of its recipients: %s. The others will not get '
                "it. Check the recipients in its URL",
                channel,
                alert,
                receipt.failure,
            )
        else:
            log.info('alert %s took "%s"', channel, alert)
        return True

    wait = min(FIRST_WAIT * 2 ** min(alert.attempts, 10), LONGEST_WAIT)
    row.update(due_at=timezone.now() + wait)
    log.warning(
        'alert %s did not take "%s": %s. Next try in %d s. Check its URL with `test_alert`',
        channel,
        alert,
        receipt.failure,
        wait.total_seconds(),
    )
    return False


def drop_expired() -> None:
    """This also clears the queue of a channel that was taken out."""
    for alert in QueuedAlert.objects.filter(queued_at__lt=timezone.now() - GIVE_UP_AFTER):
        # Only the instance that deletes it logs it.
        deleted, _ = alert.delete()
        if deleted:
            log.error(
                'alert %s has not taken "%s" in a day, so it is dropped', alert.channel, alert
            )
