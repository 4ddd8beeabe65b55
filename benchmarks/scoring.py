"""A tenant's guests against the truth of a dirty account, read through the engine's API alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import requests

# A review that names one of these came from an equal value, and any other from a likeness.
IDENTIFIERS = ("EMAIL", "PHONE", "ID_DOCUMENT")


class EngineApi(requests.Session):
    def __init__(self, url, key):
        super().__init__()
        self.url, self.key = url.rstrip("/").removesuffix("/api/v1"), key
        self.headers["X-API-Key"] = key

    def request(self, method, path, **options):
        return super().request(method, f"{self.url}/api/v1{path}", timeout=600, **options)

    def read(self, path, **query):
        response = self.get(path, params=query)
        response.raise_for_status()
        return response.json()

    def threshold(self):
        return self.read("/config/matching")["reviewThreshold"]

    def set_threshold(self, value):
        config = self.read("/config/matching") | {"reviewThreshold": value}
        self.put("/config/matching", json=config).raise_for_status()


@dataclass(frozen=True)
class Score:
    """The lists hold places, which are keys of the truth, so that a miss can be looked up."""

    people: int
    misplaced_people: int
    misplaced: list
    most_in_one_guest: int
    varied: list
    parted: list
    contact_reviews: int
    reviews: int

    @property
    def percent_misplaced(self):
        return 100 * self.misplaced_people / self.people

    @property
    def percent_joined(self):
        return 100 * (1 - len(self.parted) / len(self.varied)) if self.varied else 100.0


def score(truth, engine, source_system="apaleo"):
    guest_of = guests_by_place(truth, engine, source_system)
    members = defaultdict(Counter)
    for place, fact in truth.items():
        members[guest_of[place]][fact.person] += 1
    # A guest is the person's who has most records in it; of equals, the one who came first.
    owners = {guest: people.most_common(1)[0][0] for guest, people in members.items()}
    misplaced = [place for place, fact in truth.items() if owners[guest_of[place]] != fact.person]
    joined = varied_names_joined(truth, guest_of)
    reviews = Counter(review["identifier"]["type"] for review in pending_reviews(engine))
    return Score(
        people=len({fact.person for fact in truth.values()}),
        misplaced_people=len({truth[place].person for place in misplaced}),
        misplaced=misplaced,
        most_in_one_guest=max(map(len, members.values())),
        varied=list(joined),
        parted=[place for place in joined if not joined[place]],
        contact_reviews=sum(reviews[kind] for kind in IDENTIFIERS),
        reviews=reviews.total(),
    )


def guests_by_place(truth, engine, source_system):
    found = {}
    for kind, id in dict.fromkeys(place[:2] for place in truth):
        for entry in engine.read(f"/source-objects/{source_system}/{kind}/{id}")["roster"]:
            found[kind, id, (entry["role"], entry.get("position"))] = entry["guestId"]
    assert found.keys() == truth.keys(), "The rosters do not hold the account's entries"
    return found


def varied_names_joined(truth, guest_of):
    """Whether each record under a varied name is in a guest with one under the plain name.

    It counts only where the two have one of the person's own contacts in common.
    """
    plain = defaultdict(set)
    for place, fact in truth.items():
        if not fact.varied and "bare surname" not in fact.dirt:
            for contact in fact.own:
                plain[fact.person, contact].add(guest_of[place])
    joined = {}
    for place, fact in truth.items():
        guests = [plain[key] for contact in fact.own if (key := (fact.person, contact)) in plain]
        if fact.varied and guests:
            joined[place] = any(guest_of[place] in each for each in guests)
    return joined


def pending_reviews(engine):
    cursor = None
    while True:
        page = engine.read("/match-reviews", limit=200, cursor=cursor)
        yield from page["reviews"]
        if not (cursor := page["nextCursor"]):
            return
