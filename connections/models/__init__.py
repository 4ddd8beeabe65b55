from connections.models.connection import LEFT_SUBSCRIBED, Connection, Counters, SharedRow
from connections.models.instance import Instance
from connections.models.subscription import Subscription

__all__ = ["LEFT_SUBSCRIBED", "Connection", "Counters", "Instance", "SharedRow", "Subscription"]
