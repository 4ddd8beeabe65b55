"""A plain full sync: one engine call for each version, and each booking read singly.

It keeps no state, so it does less than any real connector that works this way.
"""

import itertools
import sys

import requests

from benchmarks.bare_client import booking_records, reservation_records


def main(apaleo_url, client_id, client_secret, engine_url, engine_key):
    apaleo, engine = requests.Session(), requests.Session()
    form = {"grant_type": "client_credentials"}
    token = apaleo.post(f"{apaleo_url}/connect/token", form, auth=(client_id, client_secret))
    apaleo.headers["Authorization"] = f"Bearer {token.json()['access_token']}"
    engine.headers["X-API-Key"] = engine_key
    engine.post(f"{engine_url}/api/v1/source-systems", json={"code": "apaleo", "name": "Apaleo"})

    def submit(records):
        body = list(records)
        engine.post(f"{engine_url}/api/v1/records", json=body).raise_for_status()

    read = set()
    for number in itertools.count(1):
        query = {"pageSize": 200, "pageNumber": number, "sort": "updated:asc"}
        page = apaleo.get(f"{apaleo_url}/booking/v1/reservations", params=query)
        if page.status_code == 204:
            return
        for reservation in page.json()["reservations"]:
            submit(reservation_records(reservation))
            if (booking_id := reservation["bookingId"]) not in read:
                read.add(booking_id)
                url = f"{apaleo_url}/booking/v1/bookings/{booking_id}?expand=reservations"
                submit(booking_records(apaleo.get(url).json()))


if __name__ == "__main__":
    main(*sys.argv[1:])
