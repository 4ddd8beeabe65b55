"""The hotel's side: edits in Apaleo, their deliveries, and what the connector was told of them."""

from collections import Counter, defaultdict
from datetime import timedelta

from sync.mapping.versions import BOOKING, RESERVATION, Key, instant

PEOPLE = {RESERVATION: ("primaryGuest", "additionalGuests"), BOOKING: ("booker",)}


class Desk:
    """Each edit raises its object's revision. The connector answers for an object once it has
    been told of the newest one: by a delivery, a claimed reading or a completed sync.
    """

    def __init__(self, world):
        self.world, self.clock = world, world.clock
        self.account = world.hotel.account
        self.revisions, self.told = Counter(), Counter()
        self.earlier_people = defaultdict(list)
        self.late, self.posted = [], []
        self.stays, self.redated = [], set()
        self.regular = self.account.person()
        self.new_shared_contact("email")
        # With two to a page, the first three make a crowded second.
        for age in (900, 900, 900, 600, 300):
            self.book(age)
        self.key = self.stays[0]

    def document(self, key):
        account = self.account
        return (account.bookings if key.type == BOOKING else account.reservations)[key.id]

    def booking_of(self, stay):
        return Key(BOOKING, self.document(stay)["bookingId"])

    def modified(self, key):
        return instant(self.document(key)["modified"])

    def book(self, age=0):
        companions = [self.account.person()]
        stay_id = self.account.add_reservation(age=age, notify=False, additionalGuests=companions)
        stay = Key(RESERVATION, stay_id)
        self.stays.append(stay)
        self.revisions.update([stay, self.booking_of(stay)])
        return stay

    def new_shared_contact(self, kind):
        """Nobody has it yet. Each "share" from now on gives it to one more person."""
        source = self.account.person()
        if kind == "document":
            number = f"XS{source['phone'][-7:]}"
            self.shared = {"identificationType": "PassportNumber", "identificationNumber": number}
        else:
            self.shared = {kind: source[kind]}

    def turn_to(self, target):
        """Races need several edits of one object, so most edits stay with the last one."""
        stay = next(s for s in self.stays if self.key in (s, self.booking_of(s)))
        match target:
            case "its booking":
                self.key = self.booking_of(stay)
            case "its reservation":
                self.key = stay
            case "a new reservation":
                self.key = self.book()
            case int():
                self.key = self.stays[target % len(self.stays)]
        return self.key

    def edit(self, key, change):
        with self.account.lock:
            document = self.document(key)
            before = {field: document.get(field) for field in PEOPLE[key.type]}
            fields = self.fields(key, change, before)
            if change not in ("no person", "dates"):
                self.earlier_people[key].append(before)
            edit = (
                self.account.edit_booking if key.type == BOOKING else self.account.edit_reservation
            )
            edit(key.id, notify=False, **fields)
            self.revisions[key] += 1

    def fields(self, key, change, people):
        person, first = self.account.person, PEOPLE[key.type][0]
        companions = people.get("additionalGuests") or []
        match change, key.type:
            case "revert", _ if self.earlier_people[key]:
                return self.earlier_people[key][-1]
            case "no person", _:
                return self.without_effect(first, people[first])
            case "remove", "reservation" if companions:
                return {"additionalGuests": companions[1:]}
            case "remove", _:
                return {first: None}
            case "add", "reservation":
                return {"additionalGuests": [*companions, person()]}
            case "dates", "reservation":
                self.redated.add(self.booking_of(key))
                departure = instant(self.document(key)["departure"]) + timedelta(days=1)
                return {"departure": departure.isoformat()}
            case "regular", _:
                # Her email, her phone and then both make the engine merge two guests.
                left_out = ("phone", "email", "title")[self.revisions.total() % 3]
                return {first: {k: v for k, v in self.regular.items() if k != left_out}}
            case "borrow", _:
                a, b = (self.document(stay).get("primaryGuest", {}) for stay in self.stays[:2])
                return {first: person(email=a.get("email"), phone=b.get("phone"))}
            case "share", _:
                return {first: person(**self.shared)}
            case "hand over", _ if people[first]:
                return {first: person(email=people[first].get("email"))}
        return {first: person()}

    def without_effect(self, field, entry):
        note = {"comment": f"Note {self.revisions.total()}"}
        if not entry:
            return note
        padded = {"lastName": entry["lastName"] + " ", "preferredLanguage": "rm"}
        return note | {field: entry | padded}

    def announce(self, key, delivery):
        event = self.account.event(key.type.title(), "changed", key.id)
        if delivery in ("prompt", "doubled"):
            self.post(key, event)
        if delivery in ("late", "doubled"):
            self.late.append((key, event))

    def post(self, key, event):
        revision = self.revisions[key]
        assert self.world.post(event).status_code == 202
        # A second copy is acknowledged without a read, so it tells nothing.
        if event not in self.posted:
            self.posted.append(event)
            self.tell({key: revision})

    def post_late(self):
        while self.late:
            self.post(*self.late.pop())

    def tell(self, revisions):
        self.told |= Counter(revisions)

    def untold(self):
        return set(self.revisions - self.told)
