"""Very many records or very long values: the connector's cost must grow no faster than they do."""

import itertools
import resource
import statistics
from random import Random

from benchmarks.bench import Figure, measure, migrate, new_site
from guestgraph_apaleo.sandbox.apaleo import documents

AGENCY_PHONE = "+41443456789"
SYLLABLES = [first + rest for first in "aeiou" for rest in "bdfgklmnprstv"]
# Ten times the size costs 10 times as much if the cost is linear, and 100 if it is quadratic.
MOST_TIMES = 15
# Equal runs differ by about this much, so a smaller cost cannot be measured.
SMALLEST_SECONDS = 0.25
SMALLEST_MEBIBYTES = 1


def agency_phone():
    """one agency's phone on 20,000 guests who share a surname, against 2,000"""
    yield from against_a_tenth(add_clients, 20_000)


def regular_guest():
    """a regular with 2,000 stays, against 200"""
    yield from against_a_tenth(add_regular, 2_000)


def rooms_in_one_name():
    """6,000 rooms of one booking in the booker's name, each with its own email, against 600"""
    yield from against_a_tenth(add_rooms, 6_000, "rooms")


def namesakes_in_a_room():
    """900 namesakes in one room, against 90"""
    # A version travels in one request, and the engine takes at most 1,000 records in one.
    yield from against_a_tenth(add_namesakes, 900, "namesakes")


def malformed_email():
    """a malformed email of 400 kB, against 40 kB"""
    yield from against_a_tenth(add_malformed_email, 400, "kB")


def add_clients(account, size):
    """They share an initial too, which makes them harder to tell apart. Half have an email."""
    first_names = ["m" + "".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
    for number, first_name in enumerate(Random(1).sample(first_names, size)):
        guest = {"firstName": first_name.title(), "lastName": "Nguyen", "phone": AGENCY_PHONE}
        if number % 2:
            guest["email"] = f"{first_name}@guests.example"
        account.add_reservation(age=3600 + number, notify=False, primaryGuest=guest, booker=None)


def add_regular(account, size):
    """He books for himself, and now and then gives only his initial."""
    booker = account.person(firstName="Robert")
    for number in range(size):
        guest = booker | {"birthDate": "1971-05-17"}
        if number % 10 == 9:
            guest = booker | {"firstName": "R."}
        account.add_reservation(age=3600 + number, notify=False, primaryGuest=guest, booker=booker)


def add_rooms(account, size):
    """They are loaded at once, since each `add_reservation` would rewrite the booking."""
    booker, id = account.person(), account.new_booking_id()
    property_id, moment = next(iter(account.properties)), account.clock.time() - 3600
    stays = []
    for number in range(1, size + 1):
        stay = documents.reservation(f"{id}-{number}", id, property_id, moment - number)
        guest = booker | {"email": f"delegate{number}@guests.example"}
        stays.append(stay | {"primaryGuest": documents.patched(guest, {"phone": None})})
    summaries = [documents.summary(stay) for stay in stays]
    account.load(stays, [documents.booking(id, booker, moment) | {"reservations": summaries}])


def add_namesakes(account, size):
    primary, *others = [{"firstName": "Michael", "lastName": "Müller"}] * size
    account.add_reservation(age=3600, notify=False, primaryGuest=primary, additionalGuests=others)


def add_malformed_email(account, kilobytes):
    """A pattern that backtracks tries every dot before it fails at the blank."""
    guest = account.person(email="a@" + "b." * (500 * kilobytes) + " x")
    account.add_reservation(age=3600, notify=False, primaryGuest=guest)


def against_a_tenth(add_stays, size, unit="stays"):
    """What a sync of size 1 costs is taken off both, since it would hide a small square."""
    idle_cpu, idle_memory = median_cost(add_stays, 1)
    small_cpu, small_memory = median_cost(add_stays, size // 10)
    large_cpu, large_memory, guests = cost(add_stays, size)

    yield Figure(f"guests from {size:,} {unit}", guests)
    for stays, cpu, memory in (
        (1, idle_cpu, idle_memory),
        (size // 10, small_cpu, small_memory),
        (size, large_cpu, large_memory),
    ):
        yield Figure(f"s of CPU for {stays:,}, with {memory:.0f} MiB at the peak", cpu)

    cpu_times = (large_cpu - idle_cpu) / max(small_cpu - idle_cpu, SMALLEST_SECONDS)
    yield Figure("times the CPU, beyond that for 1", cpu_times, at_most=MOST_TIMES)
    memory_times = (large_memory - idle_memory) / max(
        small_memory - idle_memory, SMALLEST_MEBIBYTES
    )
    yield Figure("times the memory, beyond that for 1", memory_times, at_most=MOST_TIMES)


def median_cost(add_stays, size):
    cpu, memory, _ = zip(*(cost(add_stays, size) for _ in range(3)), strict=True)
    return statistics.median(cpu), statistics.median(memory)


def cost(add_stays, size):
    """The CPU seconds and peak MiB of a full sync's process, and the guests that it made."""
    with new_site() as site:
        hotel = site.connect("lakeview")
        hotel.tenant.graph.review_threshold = 4 * size + 100
        add_stays(hotel.account, size)
        migrate(site)

        before = cpu_of_ended_children()
        _, memory = measure(site, "full_sync")
        return cpu_of_ended_children() - before, memory, len(hotel.tenant.graph.guests)


def cpu_of_ended_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


BENCHMARKS = [agency_phone, regular_guest, rooms_in_one_name, namesakes_in_a_room, malformed_email]
