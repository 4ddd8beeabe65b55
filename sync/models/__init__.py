from sync.models.changes import Change
from sync.models.contacts import WithheldContact
from sync.models.erasure import Erasure, LeftGuestId
from sync.models.held import HeldGuestId, Merge
from sync.models.marks import Marks
from sync.models.objects import ApaleoObject
from sync.models.runs import Run, SyncPoint
from sync.models.state import SyncState
from sync.models.tenant import TenantState

__all__ = [
    "ApaleoObject",
    "Change",
    "Erasure",
    "HeldGuestId",
    "LeftGuestId",
    "Marks",
    "Merge",
    "Run",
    "SyncPoint",
    "SyncState",
    "TenantState",
    "WithheldContact",
]
