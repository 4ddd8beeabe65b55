"""The demo's regular guest: her stays as they were typed, and what the engine made of them."""

from collections import Counter
from datetime import datetime

from .apaleo.account import Account
from .apaleo.documents import DAY
from .engine.entities import Record
from .engine.tenant import Tenant

EMAIL = "anna@lindauer.example"
PHONE = "+41795550123"
# Days ago, channel, first name, last name, email, phone.
STAYS = [
    (380, "Direct", "Anna", "Lindauer", EMAIL, PHONE),
    (290, "BookingCom", "ANNA", "LINDAUER", "a47@guest.booking.com", PHONE),
    (200, "Direct", "Anna", "Lindaeur", EMAIL, None),
    (110, "Direct", "Jonas", "Lindauer", EMAIL, None),
    (20, "Direct", "Anna", "Lindauer", None, PHONE),
]
COLUMNS = "{:<8} {:<10} {:<14} {:<21} {:<12}  {}"


def book(account: Account) -> list[str]:
    """Returns the reservations' ids, oldest first."""
    stays = []
    for days_ago, channel, first_name, last_name, email, phone in STAYS:
        typed = {"firstName": first_name, "lastName": last_name, "email": email, "phone": phone}
        person = {name: value for name, value in typed.items() if value}
        stay = account.add_reservation(
            age=days_ago * DAY,
            notify=False,
            channelCode=channel,
            booker=person,
            primaryGuest=person,
        )
        stays.append(stay)
    return stays


class Story:
    """Every value is read from the engine's records."""

    def __init__(self, tenant: Tenant, stays: list[str]) -> None:
        self.tenant = tenant
        self.records = [tenant.roster("reservation", stay)["PRIMARY_GUEST", None] for stay in stays]
        self.stays_by_guest = Counter(record.guest_id for record in self.records)

    @property
    def regular(self) -> str:
        """The id of the guest with most stays."""
        [(guest_id, _)] = self.stays_by_guest.most_common(1)
        return guest_id

    def name_of(self, guest_id: str) -> str:
        profile = self.tenant.graph.guests[guest_id].profile.document()
        return f"{profile['firstName']} {profile['lastName']}"

    def lines(self) -> list[str]:
        lines = [COLUMNS.format("Stay", "Booked via", "Name as typed", "Email", "Phone", "Guest")]
        for record in self.records:
            lines.append(self.row(record))

        guests = []
        for guest_id, count in self.stays_by_guest.items():
            guests.append(f"#{self.number_of(guest_id)} {self.name_of(guest_id)} ({count})")
        lines.append(f"These {len(self.records)} stays belong to {' and '.join(guests)}.")
        return lines

    def number_of(self, guest_id: str) -> int:
        return list(self.stays_by_guest).index(guest_id) + 1

    def row(self, record: Record) -> str:
        payload = record.body["payload"]
        contacts = payload.get("person", {}).get("withheld", {}) | payload
        stay = payload["reservation"]
        return COLUMNS.format(
            f"{datetime.fromisoformat(stay['arrival']):%b %Y}",
            stay["channelCode"],
            f"{payload['firstName']} {payload['lastName']}",
            contacts.get("email", "-"),
            contacts.get("phone", "-"),
            f"#{self.number_of(record.guest_id)}",
        )
