"""A database of the release with format 1, with a row of every kind that an upgrade must keep."""

from tests.upgrade.release import FORMAT_1, Release

REASONS = {
    "both_dismissed": "a training booking",
    "object_dismissed": "entered twice",
    "delivery_dismissed": "asked the front desk",
}
REFUSED = ("refused", *REASONS)
# Those that the release subscribes to by default.
EVENTS = [
    *(f"reservation/{event}" for event in ("created", "changed", "amended", "checked-in")),
    *("reservation/picked-up-from-block", "booking/created", "booking/changed"),
]


class Format1(Release):
    """`stays` names each reservation by what happened to it. `said` has the old API's answers."""

    def __init__(self, site):
        super().__init__(site, FORMAT_1)
        self.regular = self.account.person()
        self.stays = self.add_stays()
        self.manage("full_sync")

        self.choice = self.split_the_regular()
        for name in ("processed", "untried", *REFUSED):
            self.edit(name)
        self.refuse(*REFUSED)
        self.events = {
            name: self.account.event("Reservation", "changed", stay)
            for name, stay in self.stays.items()
        }
        self.events["ignored"] = self.account.event("Folio", "created", "F-1")
        endpoint = self.public_url + self.hotel.webhook_path
        self.account.add_subscription({"endpointUrl": endpoint, "events": EVENTS})
        self.said = self.run_script(
            "format_1_script.py",
            stays=self.stays,
            events=self.events,
            reasons=REASONS,
            choice=self.choice,
        )

    def add_stays(self):
        # More than a page of bookings, so that a full sync can stop among them.
        self.account.generate(reservations=260, dirty=True)
        guests = dict.fromkeys(("decided", "undecided"), self.regular)
        guests |= {name: self.account.person() for name in ("processed", "untried", *REFUSED)}
        add = self.account.add_reservation
        return {name: add(primaryGuest=guest, notify=False) for name, guest in guests.items()}

    def split_the_regular(self):
        """Gives the guest who then owns the record of the stay `decided`."""
        rosters = (
            self.tenant.roster("reservation", self.stays[n]) for n in ("decided", "undecided")
        )
        records = [roster["PRIMARY_GUEST", None] for roster in rosters]
        self.tenant.unmerge(records[0].guest_id, [record.id for record in records])
        return records[0].guest_id

    def edit(self, name, notify=False):
        self.edit_stay(self.stays[name], notify, primaryGuest=self.account.person())

    def refuse(self, *names):
        ids = {self.stays[name] for name in names}
        self.tenant.refuse = lambda record: record["sourceObject"]["id"] in ids
