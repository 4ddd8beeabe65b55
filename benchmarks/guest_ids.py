"""The export and the feed, as their tables grow."""

import requests

from benchmarks.bench import Figure, fill, measure, milliseconds, new_site
from tests.harness.processes import OPS_TOKEN

MILLION = 1_000_000


def million_guest_ids():
    """an export of 1,000,000 held ids against 100,000; a feed of a million against a thousand"""
    with new_site() as site:
        site.connect("lakeview")
        served = site.serve("--only", "web")
        yield from export(site)
        yield from feed(site, served)


def export(site):
    results, output = [], site.folder / "export.csv"
    for first, last in ((1, MILLION // 10), (MILLION // 10 + 1, MILLION)):
        fill(site, "held_ids", first, last)
        seconds, memory = measure(site, "export", "lakeview", "--output", output)
        with output.open() as lines:
            assert sum(1 for _ in lines) == last + 1
        results.append((seconds, memory))
        yield Figure(f"s for {last:,}", seconds)
        yield Figure(f"MiB at the peak for {last:,}", memory)
    yield Figure("times the time", results[1][0] / results[0][0], at_most=11)
    yield Figure("times the peak memory", results[1][1] / results[0][1], at_most=1.2)


def feed(site, served):
    session, times, url = requests.Session(), [], f"{served.url}/connections/lakeview"
    session.headers["Authorization"] = f"Bearer {OPS_TOKEN}"
    for first, last in ((1, 1000), (1001, MILLION)):
        fill(site, "changes", first, last)
        latest = session.get(f"{url}/held-ids?limit=1").json()["changesCursor"]
        page = f"{url}/changes?limit=100&cursor={last // 2}-{latest.partition('-')[2]}"
        assert len(session.get(page).json()["items"]) == 100
        times.append(milliseconds(session, page))
    what = "times for a page from the middle of the feed ({:.0f} ms, then {:.0f} ms)"
    yield Figure(what.format(*times), times[1] / times[0], at_most=2)


BENCHMARKS = [million_guest_ids]
