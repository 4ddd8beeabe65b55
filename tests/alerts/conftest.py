import pytest
from django.utils import timezone

from connections.jobs import Cluster
from connections.models import Subscription
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.serving.watcher import Watcher
from tests.alerts.hook import SECRETS, Hook


@pytest.fixture
def hooks(world, settings):
    """Two channels. The world looks for their secrets in the logs and the tables afterwards."""
    hooks = [Hook(), Hook()]
    world.secrets |= set(SECRETS)
    settings.ALERT_URLS = " ".join(hook.url for hook in hooks)
    settings.PUBLIC_URL = "https://connector.example"
    yield hooks
    for hook in hooks:
        hook.close()


@pytest.fixture
def hook(hooks):
    return hooks[0]


class Watch:
    """Each round has a new watcher, as after a restart."""

    def __init__(self, world):
        self.world = world

    def fail(self, *names, reason=""):
        rows = Subscription.objects.filter(connection__in=names)
        rows.update(state=Subscription.State.MISSING, reason=reason)

    def mend(self, *names):
        Subscription.objects.filter(connection__in=names).update(state=Subscription.State.ACTIVE)

    def beat(self):
        for name in Cluster.values:
            Heartbeat(queue=name, cluster=name, beat_at=timezone.now()).save()

    def look(self):
        self.beat()
        watcher = Watcher()
        watcher.once()
        for sender in watcher.senders.values():
            sender.join()

    def unwatched(self, seconds):
        self.world.later(seconds)

    def during(self, seconds):
        self.look()
        for passed in range(0, seconds, 30):
            self.unwatched(min(30, seconds - passed))
            self.look()


@pytest.fixture
def watch(world, hooks):
    return Watch(world)
