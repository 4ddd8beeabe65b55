"""The demo: two hotels in the sandbox, and the real product working on them."""

import os
import random
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Self

import yaml
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.urls import reverse

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from connections.models import Connection
from guestgraph_apaleo.sandbox import Apaleo, Engine, story
from guestgraph_apaleo.serving.supervisor import serve
from sync.mapping.versions import RESERVATION, Key
from sync.models import WithheldContact
from sync.runs.refresh import refresh_guests
from sync.tenant.verify import fetch_again

RESERVATIONS = 3000
LOG_LINES_SHOWN = 20


class Demo(ExitStack):
    def __init__(self, port: int) -> None:
        super().__init__()
        self.port = free_port(port)
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        say("Making up two hotel groups, with stand-ins for Apaleo and the engine ...")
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

        # The demo splits, deletes and edits only these, so that the story stays true.
        self.other_stays = list(self.lake.reservations)
        self.story_stays = story.book(self.lake)

        assert settings.CONNECTIONS_FILE is not None
        settings.CONNECTIONS_FILE.write_text(yaml.safe_dump({"connections": connections}))
        for host in ("IDENTITY", "API", "WEBHOOK"):
            setattr(settings, f"APALEO_{host}_URL", self.apaleo.url)
        self.log_file = settings.CONNECTIONS_FILE.with_name("demo.log")
        self.enter_context(logging_to(self.log_file))
        return self

    def sync_twice(self) -> None:
        reservations = len(self.lake.reservations)
        say(f"Lakeview Hotels has {reservations:,} reservations, but no guest ids. Syncing ...")
        run_quietly("preview", "lakeview", "--set-threshold")
        run_quietly("full_sync", "lakeview")
        records = len(self.tenant.records)
        guests = len(self.tenant.graph.guests)
        say(f"The engine got {records:,} records of people, and made {guests:,} guests of them.")
        withheld = WithheldContact.objects.current().filter(connection="lakeview").count()
        say(f"{withheld:,} shared or useless contacts were withheld, so as not to join strangers.")

        before = self.tenant.received
        run_quietly("full_sync", "lakeview")
        say(f"A second sync sends only what has changed: {self.tenant.received - before} records.")

        self.story = story.Story(self.tenant, self.story_stays)
        say("")
        say("\n".join(self.story.lines()))

    def go_live(self) -> None:
        token = secrets.token_hex(12)
        password = secrets.token_urlsafe(9)
        settings.SERVER_PORT = self.port
        settings.PUBLIC_URL = self.url
        settings.OPS_TOKEN = token
        User.objects.create_superuser("demo", password=password)
        run_quietly("preview", "alpine", "--set-threshold")
        self.split_a_guest()
        self.delete_a_stay()

        # A search for a guest id leads to the guest's page, whose own address is too long a line.
        regular = self.story.regular
        say("\nNow live: guests keep changing, and Alpine Lodges is syncing. Ctrl-C ends it.")
        say(f"Log      {self.log_file}")
        say(f"API      {self.url}/docs   ops token {token}")
        say(f"{self.story.name_of(regular)}'s page, with every stay:")
        say(f"  {self.url}{reverse('admin:search')}?q={regular}")
        say(f"Console  {self.url}/admin/   user demo, password {password}")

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
            if guest_id in seen_guest_ids and guest_id not in self.story.stays_by_guest:
                self.tenant.unmerge(guest_id, [record.id])
                clients = Clients.unchecked(Connection(name="lakeview"), RetryPolicy())
                refresh_guests(clients, [guest_id])
                return
            seen_guest_ids.add(guest_id)

    def delete_a_stay(self) -> None:
        """Delete a reservation in Apaleo, which leaves its guest behind in the engine."""
        stay = self.other_stays.pop()
        self.lake.delete_reservation(stay)
        lakeview = Connection.objects.get(name="lakeview")
        fetch_again(Clients.open(lakeview, RetryPolicy()), Key(RESERVATION, stay))

    def keep_editing(self, stop: Event) -> None:
        stuck, *editable = self.other_stays
        ids = {self.lake: editable, self.alpine: list(self.alpine.reservations)}
        self.tenant.refuse = lambda record: record["sourceObject"]["id"] == stuck

        # Wait for the connector to subscribe, or the first edit would send no webhook.
        while not self.lake.subscriptions and not stop.wait(0.2):
            pass
        self.lake.edit_reservation(stuck, primaryGuest=self.lake.person())

        while not stop.wait(3):
            account = random.choice(list(ids))
            account.edit_reservation(random.choice(ids[account]), primaryGuest=account.person())


def run_quietly(*arguments: str) -> None:
    """The command's output goes to the log."""
    call_command(*arguments, stdout=sys.stderr)


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """Sends standard error to the file, also that of the processes which `serve` forks."""
    terminal = os.dup(2)
    with path.open("a") as log:
        os.dup2(log.fileno(), 2)
    try:
        yield
    except Exception:
        # The file is deleted with the demo's folder, so show what it says of the failure.
        last_lines = path.read_bytes().splitlines(keepends=True)[-LOG_LINES_SHOWN:]
        os.write(terminal, b"".join(last_lines))
        raise
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)


def free_port(wanted: int) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", wanted))
    except (OSError, OverflowError):
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


def say(text: str) -> None:
    print(text, flush=True)
