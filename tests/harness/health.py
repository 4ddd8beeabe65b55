"""A connection with nothing else to warn of, so that a test can judge its health as a whole."""

from connections.models import Subscription
from tests.api.answers import status_of


def health_of(world, name="lakeview"):
    """The state and all reasons as one text, as if it were subscribed and served."""
    world.beat()
    Subscription.objects.filter(state="UNKNOWN", checked_at=None).update(state="ACTIVE")
    health = status_of(world, name)["health"]
    return health["state"], " ".join(health["reasons"])


OK = ("OK", "")
