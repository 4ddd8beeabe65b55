"""The status and the console's pages, at a million deliveries beside a thousand."""

import statistics
import subprocess
import sys
import time

import requests

from benchmarks.bench import Figure, new_site, script_environment
from tests.harness.processes import OPS_TOKEN

PASSWORD = "a-password-for-the-benchmark"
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


def milliseconds(session, url):
    times = []
    for _ in range(25):
        began = time.monotonic()
        assert session.get(url, allow_redirects=False).status_code == 200, url
        times.append(time.monotonic() - began)
    return 1000 * statistics.median(times)


def logged_in(site, served):
    arguments = ["createsuperuser", "--noinput", "--username=bench", "--email=bench@example.org"]
    assert site.command(*arguments, DJANGO_SUPERUSER_PASSWORD=PASSWORD).returncode == 0
    session, url = requests.Session(), f"{served.url}/admin/login/"
    token = session.get(url).cookies["csrftoken"]
    session.post(url, {"username": "bench", "password": PASSWORD, "csrfmiddlewaretoken": token})
    session.headers["Authorization"] = f"Bearer {OPS_TOKEN}"
    return session


def million_deliveries():
    """40 connections; the median of 25 requests at a million deliveries, against a thousand"""
    with new_site() as site:
        for n in range(40):
            site.connect(f"hotel-{n}")
        served = site.serve("--only", "web")
        session, times = logged_in(site, served), []
        for span in (("1", "1000"), ("1001", "1000000")):
            command = [sys.executable, "-m", "benchmarks.fill", *span]
            subprocess.run(command, env=script_environment(site), check=True)
            times.append({page: milliseconds(session, served.url + page) for page in PAGES})
    for page, few in times[0].items():
        many = times[1][page]
        yield Figure(f"times: {page} ({few:.0f} ms, then {many:.0f} ms)", many / few, at_most=2)


BENCHMARKS = [million_deliveries]
