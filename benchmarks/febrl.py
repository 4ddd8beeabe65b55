"""Names and slips that were not made up here, synced in pairs that share an email.

FEBRL_FILE names the CSV file of Febrl's dataset 3, by Peter Christen and colleagues at the
Australian National University, as kept in moj-analytical-services/splink_datasets at 75876d8.
Its people are synthetic: `rec-N-org` is an original, and `rec-N-dup-K` a corrupted copy of it.
"""

import csv
import os
from contextlib import suppress
from datetime import date
from pathlib import Path
from random import Random

from benchmarks.bench import Figure, Remark, measure, migrate, new_site

RELATIVES = 3_000
SKIPPED = Remark("Skipped: set FEBRL_FILE to the CSV file of Febrl's dataset 3.")


def febrl_copies():
    """each of Febrl's copies that has a surname, on one email with its original"""
    if not (rows := read_rows()):
        yield SKIPPED
        return

    pairs = []
    for id, row in rows.items():
        stem, is_copy, _ = id.partition("-dup-")
        if is_copy and row["surname"]:
            pairs.append((as_entry(rows[f"{stem}-org"]), as_entry(row)))

    joined, apart = sync_pairs(pairs)
    percent = 100 * len(joined) / len(pairs)
    yield Figure(f"% of {len(pairs):,} copies joined", percent, at_least=80, misses=apart)


def febrl_relatives():
    """two of Febrl's first names with one surname and one email, and no birth date"""
    if not (rows := read_rows()):
        yield SKIPPED
        return

    originals = [row for id, row in rows.items() if id.endswith("-org")]
    first_names = [row["given_name"] for row in originals if row["given_name"]]
    surnames = [row["surname"] for row in originals if row["surname"]]
    dice = Random(1)
    pairs = []
    while len(pairs) < RELATIVES:
        one, other = dice.sample(first_names, 2)
        family = {"lastName": dice.choice(surnames)}
        if one != other:
            pairs.append((family | {"firstName": one}, family | {"firstName": other}))

    joined, _ = sync_pairs(pairs)
    percent = 100 * len(joined) / len(pairs)
    yield Figure(f"% of {len(pairs):,} pairs joined", percent, at_most=0.3, misses=joined)


def read_rows():
    if not (path := os.environ.get("FEBRL_FILE")):
        return {}
    with Path(path).open(newline="") as file:
        return {row["rec_id"]: row for row in csv.DictReader(file, skipinitialspace=True)}


def as_entry(row):
    entry = {"firstName": row["given_name"], "lastName": row["surname"]}
    # Apaleo would not store a date that does not exist.
    with suppress(ValueError):
        entry["birthDate"] = date.fromisoformat(row["date_of_birth"]).isoformat()
    return {field: value for field, value in entry.items() if value}


def sync_pairs(pairs):
    """The pairs that became one guest, and those that did not. Each entry has its own booking."""
    with new_site() as site:
        hotel = site.connect("lakeview")
        firsts = add_stays(hotel.account, [pair[0] for pair in pairs], age=200_000)
        seconds = add_stays(hotel.account, [pair[1] for pair in pairs], age=100_000)
        migrate(site)
        measure(site, "full_sync")

        joined, apart = [], []
        for pair, first, second in zip(pairs, firsts, seconds, strict=True):
            if guest_on(hotel, first) == guest_on(hotel, second):
                joined.append(pair)
            else:
                apart.append(pair)
        return joined, apart


def add_stays(account, entries, age):
    ids = []
    for number, entry in enumerate(entries):
        guest = entry | {"email": f"household{number}@guests.example"}
        fields = {"primaryGuest": guest, "booker": None}
        ids.append(account.add_reservation(age=age - number, notify=False, **fields))
    return ids


def guest_on(hotel, reservation_id):
    return hotel.tenant.roster("reservation", reservation_id)["PRIMARY_GUEST", None].guest_id


BENCHMARKS = [febrl_copies, febrl_relatives]
