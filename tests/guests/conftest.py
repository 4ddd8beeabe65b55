import pytest


@pytest.fixture
def anna(world):
    return world.account.person()


@pytest.fixture
def stay(world, anna):
    """Anna has booked for herself and a companion."""
    world.account.generate(reservations=3)
    companion = world.account.person()
    stay = world.account.add_reservation(
        booker=anna, primaryGuest=anna, additionalGuests=[companion]
    )
    world.full_sync()
    return stay
