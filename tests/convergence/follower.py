"""Another system, which copies the held guest ids and then follows the feed."""

from sync.guest_ids import feed
from sync.models import HeldGuestId


def place(item):
    return item.object_type, item.object_id, item.role, item.position


class Follower:
    """It reads one page of the export at each step, so the ids change under its hands."""

    def __init__(self, connection, page_size):
        self.connection, self.page_size = connection, page_size
        self.export, self.copy = feed.HeldIds(connection), {}
        self.cursor = self.export.changes_cursor

    def step(self):
        if self.export:
            page = self.export.page(self.page_size)
            self.apply(page)
            if len(page) == self.page_size:
                self.export = feed.HeldIds(self.connection, self.export.cursor)
                return
            self.export = None
        while True:
            items, self.cursor = feed.changes(self.connection, self.cursor, limit=20)
            self.apply(items)
            if len(items) < 20:
                break
        assert self.copy == held(), "The export and the feed together"

    def finish(self):
        self.page_size = 1000
        self.step()

    def apply(self, items):
        for item in items:
            if item.guest_id:
                self.copy[place(item)] = (item.guest_id, item.status)
            else:
                self.copy.pop(place(item), None)


def held():
    slots = HeldGuestId.objects.select_related("object")
    return {(*slot.object.key, *slot.slot): (slot.guest_id, slot.status) for slot in slots}
