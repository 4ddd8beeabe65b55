"""A score as figures with their targets, each with the records behind its misses."""

import json
import re
from math import inf

from benchmarks.bench import Figure, migrate

MOST_PERCENT_MISPLACED = 0.1
MOST_PERCENT_SPLIT = 2


def connect(site, name, account, engine):
    site.connect(name, account, engineBaseUrl=engine.url, engineApiKey=engine.key)
    migrate(site)


def verified(site, name):
    done = site.start("verify", name).wait(within=1800)
    summary = re.search(r"; ([\d,]+) differ", done.stdout)
    assert summary, done.stdout + done.stderr
    differing = int(summary[1].replace(",", ""))
    return Figure("objects that differ in a `verify` straight after", differing, at_most=0)


def unsent(account, result):
    misses = [describe(account, result, result.unsent)]
    return Figure("entries that reached no record", len(result.unsent), at_most=0, misses=misses)


def misplaced(account, result):
    guests = {result.guest_of[place]: [] for place in result.misplaced}
    for place, guest in result.guest_of.items():
        if guest in guests:
            guests[guest].append(place)
    return Figure(
        f"% of people inside another person's guest ({result.misplaced_people:,})",
        result.percent_misplaced,
        at_most=MOST_PERCENT_MISPLACED,
        misses=[describe(account, result, places) for places in guests.values()],
    )


def split(account, result, at_most=MOST_PERCENT_SPLIT):
    return Figure(
        f"% of people split despite a booking or own contact in common ({len(result.split):,})",
        result.percent_split,
        at_most=at_most,
        misses=[describe(account, result, places) for places in result.split.values()],
    )


def strictly_split(account, result, who, people, at_most=inf):
    split = [places for person, places in result.strictly_split.items() if person in people]
    return Figure(
        f"% of {len(people):,} {who} in more than one guest ({len(split):,})",
        100 * len(split) / max(len(people), 1),
        at_most=at_most,
        misses=[describe(account, result, places) for places in split],
    )


def describe(account, result, places):
    """A line for each place: its guest, who it really is, and what was typed."""
    lines = []
    for place in places:
        _, id, (role, position), instant = place
        fact = account.truth[place]
        guest = result.guest_of.get(place, "none")[:8]
        slot = role if position is None else f"{role}[{position}]"
        entry = json.dumps(account.entry(place), ensure_ascii=False)
        lines.append(
            f"guest {guest}  person {fact.person}  {id} {slot} at {instant:.0f}  "
            f"own {sorted(fact.own)}  dirt {sorted(fact.dirt)}  {entry}"
        )
    return "\n".join(lines)
