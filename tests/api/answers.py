"""Reading the answers of the web server, from Django's test client or from `requests`."""

import json
from contextlib import contextmanager

from django import db


def assert_problem(answer, status, slug):
    assert answer.status_code == status
    assert answer.headers["Content-Type"] == "application/problem+json"
    body = json.loads(answer.content)
    assert (body["type"], body["status"]) == (f"https://guestgraph.io/problems/#{slug}", status)
    return body


def status_of(world, name="lakeview"):
    entries = world.api("GET", "/status").json()["connections"]
    return next(entry for entry in entries if entry["id"] == name)


@contextmanager
def database_down():
    """Every query of this thread fails, with a text that must not get out."""

    def refuse(*query):
        raise db.OperationalError("the-cause-of-the-outage")

    with db.connection.execute_wrapper(refuse):
        yield
