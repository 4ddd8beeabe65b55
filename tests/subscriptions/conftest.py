import pytest

from sync.models import SyncState
from tests.api.endpoint import endpoint  # noqa: F401


@pytest.fixture(autouse=True)
def no_full_sync_requested(world, endpoint):  # noqa: F811
    SyncState.objects.update(full_sync_requested_at=None)
