"""Another system, which keeps a copy of the held ids through the API."""

from urllib.parse import urlencode

from django.contrib.admin.models import LogEntry

from sync.models import HeldGuestId

PRIMARY = ("PRIMARY_GUEST", None)


def get(world, call, name="lakeview", **query):
    given = {key: value for key, value in query.items() if value is not None}
    return world.api("GET", f"/connections/{name}/{call}?{urlencode(given)}")


def slot_of(item):
    return item["objectType"], item["objectId"], item["role"], item["position"]


def held_now(name="lakeview"):
    slots = HeldGuestId.objects.filter(connection=name).select_related("object")
    return {(*one.object.key, *one.slot): (one.guest_id, one.status) for one in slots}


def activity():
    return [(one.user.username, one.change_message) for one in LogEntry.objects.order_by("pk")]


class Reader:
    def __init__(self, world, cursor=None):
        self.world, self.cursor, self.copy = world, cursor, {}

    def apply(self, items):
        for item in items:
            self.copy[slot_of(item)] = (item["guestId"], item["resolutionStatus"])
            if item["guestId"] is None:
                del self.copy[slot_of(item)]

    def follow(self, limit=500):
        news = []
        while True:
            page = get(self.world, "changes", cursor=self.cursor, limit=limit).json()
            self.apply(page["items"])
            self.cursor = page["nextCursor"]
            if not page["items"]:
                return news
            news += page["items"]


def left_in_engine(world):
    return [item["guestId"] for item in get(world, "left-in-engine").json()["items"]]
