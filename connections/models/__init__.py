from connections.models.connection import LEFT_SUBSCRIBED, Connection, Counters, SharedRow
from connections.models.instance import Instance
from connections.models.keys import KeyUse
from connections.models.subscription import Subscription

__all__ = [
    "LEFT_SUBSCRIBED",
    "Connection",
    "Counters",
    "Instance",
    "KeyUse",
    "SharedRow",
    "Subscription",
]
