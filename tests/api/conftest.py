import pytest

from sync.models import HeldGuestId
from tests.api.endpoint import endpoint  # noqa: F401


@pytest.fixture
def stay(world):
    """A reservation with two guests, the first of them split, and a processed delivery."""
    stay = world.account.add_reservation(additionalGuests=[world.account.person()])
    world.full_sync()
    world.tenant.retire(HeldGuestId.objects.get(role="PRIMARY_GUEST").guest_id)
    world.refresh()
    world.deliver(stay)
    world.settle()
    return stay
