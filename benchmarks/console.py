"""The status and the console's pages, at a million deliveries beside a thousand."""

from benchmarks.bench import Figure, connect_many, fill, logged_in, milliseconds, new_site

DELIVERIES = "/admin/deliveries/delivery/"
PAGES = [
    "/status",
    "/connections/hotel-7/deliveries?state=PENDING",
    "/admin/",
    DELIVERIES,
    f"{DELIVERIES}?state=PENDING",
    f"{DELIVERIES}?connection=hotel-7",
    f"{DELIVERIES}?q=R-77",
]


def million_deliveries():
    """40 connections; the median of 25 requests at a million deliveries, against a thousand"""
    with new_site() as site:
        connect_many(site, "hotel", 40)
        served = site.serve("--only", "web")
        session, times = logged_in(site, served), []
        for span in ((1, 1000), (1001, 1_000_000)):
            fill(site, "deliveries", *span)
            times.append({page: milliseconds(session, served.url + page) for page in PAGES})
    for page, few in times[0].items():
        many = times[1][page]
        yield Figure(f"times: {page} ({few:.0f} ms, then {many:.0f} ms)", many / few, at_most=2)


BENCHMARKS = [million_deliveries]
