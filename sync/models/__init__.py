from sync.models.changes import Change
from sync.models.contacts import Contact, WithheldContact
from sync.models.erasure import Erasure, LeftGuestId
from sync.models.held import HeldGuestId, Merge
from sync.models.objects import ApaleoObject
from sync.models.runs import Run, SyncPoint
from sync.models.state import SyncState
from sync.models.tenant import TenantState

__all__ = [
    "ApaleoObject",
    "Change",
    "Contact",
    "Erasure",
    "HeldGuestId",
    "LeftGuestId",
    "Merge",
    "Run",
    "SyncPoint",
    "SyncState",
    "TenantState",
    "WithheldContact",
]
