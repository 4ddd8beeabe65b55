import pytest


@pytest.fixture
def synced(world):
    world.full_sync()
