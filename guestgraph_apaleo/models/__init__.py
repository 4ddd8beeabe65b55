from guestgraph_apaleo.models.console import Action, ConnectionLimit
from guestgraph_apaleo.models.serving import Heartbeat, Instance, is_silent, last_beats

__all__ = ["Action", "ConnectionLimit", "Heartbeat", "Instance", "is_silent", "last_beats"]
