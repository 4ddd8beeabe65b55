"""A full sync into a real engine. It needs TEST_ENGINE_URL and two empty tenants' keys."""

import os
import secrets
import time

import requests

from benchmarks.bench import Figure, measure, new_site

VARIABLES = ("TEST_ENGINE_URL", "TEST_ENGINE_KEY", "TEST_ENGINE_SECOND_KEY")


def bare_client(url, key, records):
    """Seconds to post the records, a hundred at a time."""
    session, began = requests.Session(), time.monotonic()
    session.headers["X-API-Key"] = key
    session.post(f"{url}/api/v1/source-systems", json={"code": "apaleo", "name": "Apaleo"})
    for at in range(0, len(records), 100):
        results = session.post(f"{url}/api/v1/records", json=records[at : at + 100]).json()[
            "results"
        ]
        assert not {"ERROR", "DUPLICATE_IGNORED"} & {result["status"] for result in results}
    return time.monotonic() - began


def real_engine():
    """2,000 reservations into one tenant, and the same records from a bare client into another"""
    url, key, second_key = (os.environ[name] for name in VARIABLES)
    with new_site() as site:
        stand_in = site.connect("stand-in")
        stand_in.account.generate(reservations=2_000, seed=secrets.randbits(30))
        measure(site, "full_sync")
        records = [record.body for record in stand_in.tenant.records.values()]
        site.connect("real", stand_in.account, engineBaseUrl=url, engineApiKey=key)
        # Half before and half after, since the engine speeds up as it warms.
        half = len(records) // 2
        bare = bare_client(url, second_key, records[:half])
        ours = measure(site, "full_sync", "real")[0]
        bare += bare_client(url, second_key, records[half:])
        measure(site, "verify", "real")
    yield Figure(f"records a second for the bare client, of {len(records):,}", len(records) / bare)
    yield Figure("records a second for the whole command", len(records) / ours)
    yield Figure("times the bare client", bare / ours)


BENCHMARKS = [real_engine] if all(map(os.environ.get, VARIABLES)) else []
