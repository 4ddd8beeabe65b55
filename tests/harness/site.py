"""The sandbox with a connections file that points at it. It needs no Django."""

import secrets
from contextlib import ExitStack
from dataclasses import dataclass

import yaml

from guestgraph_apaleo.sandbox import Apaleo, Engine
from tests.harness.processes import OPS_TOKEN, Process, Served, eventually, free_port


@dataclass
class Hotel:
    name: str
    account: object
    tenant: object
    entry: dict

    @property
    def webhook_path(self):
        return f"/apaleo/events/{self.entry['webhookSecret']}"

    def guests_in_engine(self, object_id, object_type="reservation"):
        return self.tenant.people(object_type, object_id)

    def in_step(self, object_id, object_type="reservation"):
        people = self.account.people(object_type, object_id)
        return self.tenant.people(object_type, object_id) == people

    def objects(self):
        """What the tenant should hold: the objects at its properties that have someone on them."""
        listed = self.entry["apaleoPropertyIds"]

        def ours(stays):
            return not listed or any(stay["property"]["id"] in listed for stay in stays)

        account = self.account
        keys = [("reservation", i) for i, doc in list(account.reservations.items()) if ours([doc])]
        keys += [
            ("booking", i)
            for i, doc in list(account.bookings.items())
            if ours(doc.get("reservations") or [])
        ]
        return [key for key in keys if account.people(*key)]

    def out_of_step(self):
        return [(kind, i) for kind, i in self.objects() if not self.in_step(i, kind)]


class Site(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.file = folder, folder / "connections.yaml"
        self.apaleo, self.engine = self.enter_context(Apaleo()), self.enter_context(Engine())
        self.hotels, self.processes, self.secrets = {}, [], {OPS_TOKEN}
        self.port = free_port()
        self.environment = {
            "CONNECTOR_CONNECTIONS_FILE": self.file,
            **{f"APALEO_{host}_URL": self.apaleo.url for host in ("IDENTITY", "API", "WEBHOOK")},
        }

    def connect(self, name, account=None, tenant=None, *, engine=None, client=None, **entry):
        """Add a connection to the file, or replace it. `entry` overrides fields of the file."""
        engine = engine or self.engine
        account = account or self.apaleo.add_account(name.upper(), properties=["ZRH", "GVA"])
        tenant, client = tenant or engine.add_tenant(), client or account.add_client()
        entry = {
            "tenantLabel": name.title(),
            "engineBaseUrl": engine.url,
            "engineApiKey": tenant.key,
            "apaleoAccount": account.code,
            "apaleoClientId": client.id,
            "apaleoClientSecret": client.secret,
            "apaleoPropertyIds": [],
            "webhookSecret": secrets.token_hex(12),
        } | entry
        self.hotels[name] = Hotel(name, account, tenant, entry)
        self.write_file()
        return self.hotels[name]

    def change(self, name, **entry):
        self.hotels[name].entry |= entry
        self.write_file()

    def disconnect(self, name):
        del self.hotels[name]
        self.write_file()

    def write_file(self):
        entries = {name: hotel.entry for name, hotel in self.hotels.items()}
        self.secrets |= {entry["webhookSecret"] for entry in entries.values()}
        self.file.write_text(yaml.safe_dump({"connections": entries}))

    def start(self, *arguments, stdin="", cwd=None, **variables):
        """Start a command. A variable given as None is unset."""
        environment = self.environment | variables
        return self.own(Process(arguments, environment, self.next_log(), cwd, stdin))

    def command(self, *arguments, **options):
        return self.start(*arguments, **options).wait()

    def serve(self, *arguments, cwd=None, **variables):
        """Start `serve`, on the same port each time, and wait until it answers."""
        environment = {
            "SERVER_PORT": self.port,
            "CONNECTOR_PUBLIC_URL": f"http://127.0.0.1:{self.port}",
            "CONNECTOR_OPS_TOKEN": OPS_TOKEN,
        }
        environment |= self.environment | variables
        served = self.own(Served(arguments, environment, self.next_log(), cwd))
        if "workers" not in arguments:
            eventually(served.answers)
        return served

    def own(self, process):
        self.processes.append(process)
        self.callback(process.stop)
        return process

    def next_log(self):
        return self.folder / f"process-{len(self.processes)}.log"
