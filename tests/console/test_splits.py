from connections.pause import pause
from sync.models import HeldGuestId
from tests.console.conftest import SPLITS, add_stay, object_page, press, split_a_guest


def offered(client, url):
    return {guest_id for guest_id, _, _ in client.get(url).context["choices"]}


def test_a_review_says_what_happened_and_links_each_candidates_other_stays(world, viewer):
    held, _ = split_a_guest(world)
    [other] = set(world.account.reservations) - {held.object.object_id}
    page = viewer.get(f"{SPLITS}{held.pk}/change/").text
    assert "record to another guest" in page
    assert object_page(other) in page


def test_a_candidate_that_was_merged_away_gives_way_to_its_survivor(world, operator):
    held, owner = split_a_guest(world)
    survivor = world.held(add_stay(world))["PRIMARY_GUEST", None].guest_id
    world.tenant.merge(survivor, owner)
    url = f"{SPLITS}{held.pk}/change/"
    assert offered(operator, url) == {held.guest_id, survivor}
    assert "Nothing was stored" in press(operator, url, action="decide", guest_id=owner)


def test_nothing_is_decided_while_the_connection_is_paused(world, operator):
    held, owner = split_a_guest(world)
    pause("lakeview", "a test")
    page = press(operator, f"{SPLITS}{held.pk}/change/", action="decide", guest_id=owner)
    assert "Nothing was stored. The connection is paused" in page
    assert HeldGuestId.objects.get(pk=held.pk).status == "SPLIT"


def test_a_mistaken_choice_can_be_changed_also_after_a_refresh(world, operator):
    held, owner = split_a_guest(world)
    url = f"{SPLITS}{held.pk}/change/"
    press(operator, url, action="decide", guest_id=owner)
    assert "already" in press(operator, url, action="decide", guest_id=owner)
    world.refresh()
    assert url in operator.get(object_page(held.object.object_id)).text
    assert offered(operator, url) == {held.guest_id, owner}
    seen = operator.get(url).context["seen"]
    press(operator, url, action="decide", guest_id=held.guest_id, seen=seen)
    assert HeldGuestId.objects.get(pk=held.pk).guest_id == held.guest_id
