"""The demo: two hotels in the sandbox, and the real product working on them."""

import random
import secrets
import socket
from collections import Counter
from contextlib import ExitStack
from io import StringIO
from threading import Event, Thread
from typing import Self

import yaml
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from connections.models import Connection
from guestgraph_apaleo.sandbox import Apaleo, Engine
from guestgraph_apaleo.serving.supervisor import serve
from sync.mapping.versions import RESERVATION, Key
from sync.models import WithheldContact
from sync.runs.refresh import refresh_guests
from sync.tenant.verify import fetch_again

RESERVATIONS = 3000


class Demo(ExitStack):
    def __init__(self, port: int) -> None:
        super().__init__()
        self.port = free_port(port)
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        say(f"Making up two hotel groups with {RESERVATIONS:,} reservations each.")
        self.apaleo = self.enter_context(Apaleo())
        engine = self.enter_context(Engine())
        slow_engine = self.enter_context(Engine())
        slow_engine.record_latency = 0.04
        self.lake = self.apaleo.add_account("LAKE", properties=["ZRH", "GVA"])
        self.alpine = self.apaleo.add_account("ALPS", properties=["ZMT", "DVS"])
        self.tenant = engine.add_tenant()
        slow_tenant = slow_engine.add_tenant()

        hotels = {
            "lakeview": ("Lakeview Hotels", self.lake, engine.url, self.tenant.key),
            "alpine": ("Alpine Lodges", self.alpine, slow_engine.url, slow_tenant.key),
        }
        connections = {}
        for seed, (name, (label, account, engine_url, key)) in enumerate(hotels.items()):
            account.generate(reservations=RESERVATIONS, seed=seed, dirty=True)
            client = account.add_client()
            connections[name] = {
                "tenantLabel": label,
                "engineBaseUrl": engine_url,
                "engineApiKey": key,
                "apaleoAccount": account.code,
                "apaleoClientId": client.id,
                "apaleoClientSecret": client.secret,
                "apaleoPropertyIds": [],
                "webhookSecret": secrets.token_hex(16),
            }

        assert settings.CONNECTIONS_FILE is not None
        settings.CONNECTIONS_FILE.write_text(yaml.safe_dump({"connections": connections}))
        for host in ("IDENTITY", "API", "WEBHOOK"):
            setattr(settings, f"APALEO_{host}_URL", self.apaleo.url)
        return self

    def sync_twice(self) -> None:
        say("\nA preview tells what a sync would send, and sets the threshold for the regulars.")
        call_command("preview", "lakeview", set_threshold=True)
        say("\nA first full sync brings every guest and booker into the engine.")
        call_command("full_sync", "lakeview")
        guests = {record.guest_id for record in self.tenant.records.values()}
        say(f"The engine resolved {len(self.tenant.records):,} records to {len(guests):,} guests.")
        say(what_was_withheld("lakeview"))
        say("\nA second one finds that nobody changed.")
        before = self.tenant.received
        call_command("full_sync", "lakeview")
        say(f"The engine was sent {self.tenant.received - before} records.")

    def go_live(self) -> None:
        token = secrets.token_hex(12)
        password = secrets.token_urlsafe(9)
        settings.SERVER_PORT = self.port
        settings.PUBLIC_URL = self.url
        settings.OPS_TOKEN = token
        User.objects.create_superuser("demo", password=password)
        call_command("preview", "alpine", set_threshold=True, stdout=StringIO())
        self.split_a_guest()
        self.delete_a_stay()
        say(
            f"\nNow live. Guests keep being edited, and alpine is backfilling. Ctrl-C ends it.\n"
            f"  Console    {self.url}/admin/   user demo, password {password}\n"
            f"  API docs   {self.url}/docs   ops token {token}\n"
            f"  Try        curl -H 'Authorization: Bearer {token}' {self.url}/status\n"
        )
        stop = Event()
        self.callback(stop.set)
        self.apaleo.auto_deliver = True
        Thread(target=self.keep_editing, args=[stop], daemon=True).start()
        serve(web=True, workers=True)

    def split_a_guest(self) -> None:
        """Take one stay away from a returning guest, as a data steward in the engine might."""
        seen_guest_ids: set[str] = set()
        for record in list(self.tenant.records.values()):
            guest_id = record.guest_id
            if guest_id in seen_guest_ids:
                self.tenant.unmerge(guest_id, [record.id])
                clients = Clients.unchecked(Connection(name="lakeview"), RetryPolicy())
                refresh_guests(clients, [guest_id])
                return
            seen_guest_ids.add(guest_id)

    def delete_a_stay(self) -> None:
        """Delete a reservation in Apaleo, which leaves its guest behind in the engine."""
        stay = list(self.lake.reservations)[-1]
        self.lake.delete_reservation(stay)
        lakeview = Connection.objects.get(name="lakeview")
        fetch_again(Clients.open(lakeview, RetryPolicy()), Key(RESERVATION, stay))

    def keep_editing(self, stop: Event) -> None:
        stuck, *editable = self.lake.reservations
        ids = {self.lake: editable, self.alpine: list(self.alpine.reservations)}
        self.tenant.refuse = lambda record: record["sourceObject"]["id"] == stuck

        # Wait for the connector to subscribe, or the first edit would send no webhook.
        while not self.lake.subscriptions and not stop.wait(0.2):
            pass
        self.lake.edit_reservation(stuck, primaryGuest=self.lake.person())

        while not stop.wait(3):
            account = random.choice(list(ids))
            account.edit_reservation(random.choice(ids[account]), primaryGuest=account.person())


def what_was_withheld(connection: str) -> str:
    withheld = WithheldContact.objects.current().filter(connection=connection)
    counts = Counter(withheld.values_list("kind", flat=True))
    phrases = []
    for kind, name in WithheldContact.KINDS.items():
        phrases.append(f"{counts[kind]:,} {name}s")
    return f"Withheld, so that no strangers are joined: {', '.join(phrases)}."


def free_port(wanted: int) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", wanted))
    except (OSError, OverflowError):
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


def say(text: str) -> None:
    print(text, flush=True)
