import pytest

from connections.models import Connection
from tests.api.endpoint import endpoint  # noqa: F401


@pytest.fixture(autouse=True)
def nothing_owed(world, endpoint):  # noqa: F811
    Connection.objects.update(full_sync_requested_at=None)
