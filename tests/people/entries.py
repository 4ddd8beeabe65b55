"""Short ways to write people, and to see what the engine made of them."""

from guestgraph_apaleo.sandbox.engine.rules import Rule

EMAIL = "keller@example.org"
PHONE = "+41446681800"


def person(text, **fields):
    """Takes `first name|last name|birth date`. Everyone has one email unless `email` is given."""
    named = dict(zip(("firstName", "lastName", "birthDate"), text.split("|"), strict=False))
    entry = named | {"email": EMAIL} | fields
    if passport := entry.pop("passport", None):
        entry |= {"identificationType": "PassportNumber", "identificationNumber": passport}
    return {field: value for field, value in entry.items() if value}


def alone(text, **fields):
    """Someone without the common email."""
    return person(text, **{"email": None} | fields)


def deliver(world, *stays, name="lakeview"):
    for stay in stays:
        world.deliver(stay, name=name)
    world.settle(name)


def arrive(world, guest, *companions, name="lakeview", **fields):
    """Books a stay, and waits until it is in the engine."""
    account = world.hotels[name].account
    stay = account.add_reservation(primaryGuest=guest, additionalGuests=list(companions), **fields)
    deliver(world, stay, name=name)
    return stay


def change(world, stay, guest, *companions):
    world.edit(stay, primaryGuest=guest, additionalGuests=list(companions))
    deliver(world, stay)


def change_booker(world, stay, booker):
    booking_id = world.account.reservations[stay]["bookingId"]
    world.account.edit_booking(booking_id, booker=booker)
    world.later()
    world.deliver(booking_id, "Booking")
    world.settle()


def living_at(street, city):
    return {"address": {"addressLine1": street, "city": city}}


def strangers(count):
    """Names that are nothing like each other."""
    syllables = ["bar", "dul", "fen", "gor", "hin", "kas", "lom", "mip", "nuv", "pez"]
    words = [(one + other) * 2 for one in syllables for other in syllables]
    return [f"{word.title()}|{word[::-1].title()}ski" for word in words[:count]]


def add_rule(world, value, effect, match_kind="EXACT"):
    world.tenant.graph.rules.append(Rule("EMAIL", match_kind, value, effect, id=value, created=0))


def unmerge(world, stay, position=None):
    """Parts the entry's newest record from its guest, as a steward does."""
    role = "PRIMARY_GUEST" if position is None else "ADDITIONAL_GUEST"
    record = world.tenant.roster("reservation", stay)[role, position]
    world.tenant.unmerge(record.guest_id, [record.id])


def guest_of(world, stay, position=None):
    role = "PRIMARY_GUEST" if position is None else "ADDITIONAL_GUEST"
    return world.tenant.roster("reservation", stay)[role, position].guest_id


def booker_of(world, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    return world.tenant.roster("booking", booking_id)["BOOKER", None].guest_id


def guests_named(world, first_name):
    """Those with a record under this first name, in any version."""
    records = world.tenant.records.values()
    return {one.guest_id for one in records if one.body["payload"].get("firstName") == first_name}
