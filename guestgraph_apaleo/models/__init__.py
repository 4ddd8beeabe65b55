from guestgraph_apaleo.models.alerts import QueuedAlert, Trouble
from guestgraph_apaleo.models.console import Action, ConnectionLimit
from guestgraph_apaleo.models.serving import Heartbeat, is_silent, last_beats

__all__ = [
    "Action",
    "ConnectionLimit",
    "Heartbeat",
    "QueuedAlert",
    "Trouble",
    "is_silent",
    "last_beats",
]
