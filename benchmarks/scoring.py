"""Every record of a tenant against an account's truth, read through the engine's API alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from guestgraph_apaleo.sandbox.clock import read_instant

# A review that names one of these came from an equal value, and any other from a likeness.
IDENTIFIERS = ("EMAIL", "PHONE", "ID_DOCUMENT", "EXTERNAL_KEY")
# A contact that is another's, but under which the same person comes back.
BORROWED = frozenset({"family", "assistant"})


@dataclass(frozen=True)
class Score:
    """The lists hold places, which are keys of the truth, so that a miss can be looked up.

    Placeholders are not among the people or the guests. One inside another's guest is misplaced.
    """

    guest_of: dict
    unsent: list
    everyone: set
    guests: int
    fewest_guests: int
    misplaced_people: int
    misplaced: list
    # For each person who is split, the places that belong in one guest and are not.
    split: dict
    # For each person in more than one guest, whatever the data allows, all their places.
    strictly_split: dict
    # The people with stays on two or more bookings, and those who can be found only in a crowd.
    returning: set
    in_a_crowd: set
    most_in_one_guest: int
    varied: list
    parted: list
    contact_reviews: int
    reviews: int

    @property
    def people(self):
        return len(self.everyone)

    @property
    def percent_misplaced(self):
        return 100 * self.misplaced_people / self.people

    @property
    def percent_split(self):
        return 100 * len(self.split) / self.people

    @property
    def percent_joined(self):
        return 100 * (1 - len(self.parted) / len(self.varied)) if self.varied else 100.0


def score(truth, engine, source_system="apaleo"):
    guest_of = guests_by_place(truth, engine, source_system)
    stored = {place: fact for place, fact in truth.items() if place in guest_of}
    named = {place: fact for place, fact in stored.items() if "placeholder" not in fact.dirt}

    members = defaultdict(Counter)
    for place, fact in stored.items():
        members[guest_of[place]][fact.person] += 1
    # A guest is the person's who has most records in it; of equals, the one who came first.
    owners = {guest: people.most_common(1)[0][0] for guest, people in members.items()}
    misplaced = [place for place, fact in stored.items() if owners[guest_of[place]] != fact.person]

    joined = varied_names_joined(named, guest_of)
    reviews = Counter(review["identifier"]["type"] for review in pending_reviews(engine))
    return Score(
        guest_of=guest_of,
        unsent=[place for place in truth if place not in guest_of],
        everyone={fact.person for fact in named.values()},
        guests=len({guest_of[place] for place in named}),
        fewest_guests=fewest_guests(named),
        misplaced_people=len({truth[place].person for place in misplaced}),
        misplaced=misplaced,
        split=split_people(named, guest_of),
        strictly_split=strictly_split_people(named, guest_of),
        returning=returning_people(named),
        in_a_crowd={fact.person for fact in named.values() if "crowd" in fact.dirt},
        most_in_one_guest=max(map(len, members.values())),
        varied=list(joined),
        parted=[place for place in joined if not joined[place]],
        contact_reviews=sum(reviews[kind] for kind in IDENTIFIERS),
        reviews=reviews.total(),
    )


def guests_by_place(truth, engine, source_system):
    guest_of = {}
    for kind, id in dict.fromkeys(place[:2] for place in truth):
        response = engine.get(f"/source-objects/{source_system}/{kind}/{id}")
        if response.status_code == 404:
            continue
        response.raise_for_status()
        for observation in response.json()["observations"]:
            slot = (observation["role"], observation.get("position"))
            place = (kind, id, slot, read_instant(observation["objectVersion"]))
            assert place in truth, f"The engine has a record that the account never had: {place}"
            guest_of[place] = observation["guestId"]
    return guest_of


def ties(place, fact):
    """What shows two records of a person to be theirs: a booking, or a contact of their own."""
    return {booking_of(place), *fact.own}


def booking_of(place):
    return place[1].partition("-")[0]


def split_people(truth, guest_of):
    tied = defaultdict(list)
    for place, fact in truth.items():
        for tie in ties(place, fact):
            tied[fact.person, tie].append(place)

    split = defaultdict(set)
    for (person, _), places in tied.items():
        if len({guest_of[place] for place in places}) > 1:
            split[person].update(places)
    return {person: sorted(places, key=by_time) for person, places in split.items()}


def strictly_split_people(truth, guest_of):
    places_of = defaultdict(list)
    for place in sorted(truth, key=by_time):
        places_of[truth[place].person].append(place)

    split = {}
    for person, places in places_of.items():
        if len({guest_of[place] for place in places}) > 1:
            split[person] = places
    return split


def returning_people(truth):
    bookings = defaultdict(set)
    for place, fact in truth.items():
        if place[0] == "reservation":
            bookings[fact.person].add(booking_of(place))
    return {person for person in bookings if len(bookings[person]) > 1}


def by_time(place):
    kind, id, _, instant = place
    return instant, kind, id


def fewest_guests(truth):
    """One for each set of a person's records that ties or a borrowed contact hold together."""
    clusters = defaultdict(list)
    for place, fact in truth.items():
        merged = ties(place, fact) | (fact.dirt & BORROWED)
        apart = []
        for cluster in clusters[fact.person]:
            if cluster & merged:
                merged |= cluster
            else:
                apart.append(cluster)
        clusters[fact.person] = [*apart, merged]
    return sum(map(len, clusters.values()))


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
