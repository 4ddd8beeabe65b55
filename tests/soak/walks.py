"""Tells from Apaleo's side whether two walks of one connection ever ran at once.

Only walks read pages of the two lists, and each reads one page at a time. Pages are slow here, so
a walk nearly always has a request open, and those of a second walk would overlap with it.
"""

import time
from collections import defaultdict
from itertools import pairwise

PAGE_SECONDS = 0.3


class WalkWatch:
    def __init__(self, apaleo):
        self.apaleo, self.watching = apaleo, True
        self.arrivals = defaultdict(list)
        apaleo.on("^/booking/v1/(reservations|bookings)$", self.note)

    def account_of(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        client, _ = self.apaleo._tokens[token]
        return client.account_code

    def note(self, request):
        # A page of one only asks whether Apaleo answers, which draining does too.
        if self.watching and request.query.get("pageSize") != "1":
            self.arrivals[self.account_of(request)].append(time.monotonic())
            time.sleep(PAGE_SECONDS)

    @property
    def pages(self):
        return sum(map(len, self.arrivals.values()))

    def doubled(self):
        """One overlap alone may be the page that a walk had read ahead when it made way."""
        found = []
        for account, arrivals in self.arrivals.items():
            overlaps = [b for a, b in pairwise(sorted(arrivals)) if b - a < PAGE_SECONDS]
            if any(b - a < 5 * PAGE_SECONDS for a, b in pairwise(overlaps)):
                found.append(account)
        return found
