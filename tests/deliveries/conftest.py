import pytest


@pytest.fixture
def stay(world):
    """A new reservation of a synced hotel, whose delivery is waiting."""
    world.full_sync()
    stay = world.account.add_reservation()
    world.deliver(stay)
    return stay
