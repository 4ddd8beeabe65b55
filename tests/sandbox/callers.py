"""Bare HTTP callers for Apaleo and the engine, which share no code with the connector."""

import uuid

import requests

VERSION = "2026-03-01T10:00:00+01:00"


class Caller(requests.Session):
    def __init__(self, base, headers):
        super().__init__()
        self.base = base
        self.headers.update(headers)

    def request(self, method, url, **options):
        return super().request(method, self.base + url, timeout=60, **options)


def ask_token(apaleo, id, secret, **form):
    form = {"grant_type": "client_credentials", **form}
    return requests.post(f"{apaleo.url}/connect/token", form, auth=(id, secret), timeout=60)


def sign_in(apaleo, client):
    token = ask_token(apaleo, client.id, client.secret).json()["access_token"]
    return Caller(apaleo.url, {"Authorization": f"Bearer {token}"})


class EngineCaller(Caller):
    """Has a source system of its own, so that runs against one real tenant do not meet."""

    def __init__(self, url, key):
        super().__init__(url.rstrip("/").removesuffix("/api/v1") + "/api/v1", {"X-API-Key": key})
        self.source = f"test-{uuid.uuid4().hex}"
        self.post("/source-systems", json={"code": self.source, "name": "Test"}).raise_for_status()

    def record(self, key=None, **payload):
        key = key or uuid.uuid4().hex
        return {"sourceSystem": self.source, "externalKey": key, "payload": payload}

    def on_object(self, version=VERSION, position=None, **payload):
        place = {"type": "reservation", "id": "R-1", "role": "PRIMARY_GUEST", "version": version}
        if position is not None:
            place |= {"role": "ADDITIONAL_GUEST", "position": position}
        return self.record(**payload) | {"sourceObject": place}

    def ingest(self, *records):
        response = self.post("/records", json=records)
        assert response.status_code == 200
        return response.json()["results"]

    def source_object(self):
        return self.get(f"/source-objects/{self.source}/reservation/R-1")

    def guest(self, id):
        return self.get(f"/guests/{id}").json()

    def lookup(self, value, type=None):
        response = self.get("/guests", params={"identifier": value, "type": type})
        assert response.status_code == 200
        return response.json()["guests"]

    def owners(self, value, type=None):
        return {guest["id"] for guest in self.lookup(value, type)}

    def records_of(self, guest_id):
        return self.get(f"/guests/{guest_id}/records").json()["records"]

    def reviews(self, cursor=None):
        page = self.get("/match-reviews", params={"limit": 200, "cursor": cursor}).json()
        return page["reviews"] + (self.reviews(page["nextCursor"]) if page["nextCursor"] else [])

    def reviews_of(self, result):
        return [review for review in self.reviews() if review["id"] in result["pendingReviewIds"]]

    def unmerge(self, guest_id, *results):
        ids = [result["sourceRecordId"] for result in results]
        return self.post(f"/guests/{guest_id}/unmerge", json={"sourceRecordIds": ids})


def new_email():
    return f"{uuid.uuid4().hex}@{uuid.uuid4().hex}.example"


def new_phone():
    return f"+4179{2_000_000 + uuid.uuid4().int % 7_000_000}"
