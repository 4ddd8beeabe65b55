import pytest


@pytest.fixture
def synced_with_advised_threshold(world):
    world.full_sync()
    world.tenant.graph.review_threshold = 100
