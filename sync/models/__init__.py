from sync.models.held import HeldGuestId
from sync.models.objects import ApaleoObject
from sync.models.runs import Run, SyncPoint

__all__ = ["ApaleoObject", "HeldGuestId", "Run", "SyncPoint"]
