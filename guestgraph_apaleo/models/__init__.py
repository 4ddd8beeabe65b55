from guestgraph_apaleo.models.alerts import QueuedAlert, Trouble
from guestgraph_apaleo.models.console import Action
from guestgraph_apaleo.models.serving import Heartbeat, Instance, is_silent, last_beats

__all__ = ["Action", "Heartbeat", "Instance", "QueuedAlert", "Trouble", "is_silent", "last_beats"]
