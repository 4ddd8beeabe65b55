from guestgraph_apaleo.models.alerts import QueuedAlert, Trouble
from guestgraph_apaleo.models.console import Action, ConnectionLimit
from guestgraph_apaleo.models.serving import Heartbeat, Instance, is_silent, last_beats

__all__ = [
    "Action",
    "ConnectionLimit",
    "Heartbeat",
    "Instance",
    "QueuedAlert",
    "Trouble",
    "is_silent",
    "last_beats",
]
