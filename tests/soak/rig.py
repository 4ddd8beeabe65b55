"""What is soaked: the sandbox, the hotels, one PostgreSQL and two instances of `serve`.

The instances run on a read-only root, and reach the database through a proxy.
"""

import secrets
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg
import requests

from tests.harness import pgbouncer
from tests.harness.databases import restricted_database
from tests.harness.processes import free_port, read_only_root
from tests.harness.proxy import proxy_to
from tests.harness.site import Site
from tests.soak.forwarder import Forwarder
from tests.soak.postgres import throw_away_server

SCHEMA = "apaleo_connector"
RESERVATIONS = 30


class Rig:
    def __init__(self, site, postgres, forwarder, proxy):
        self.site, self.postgres, self.forwarder = site, postgres, forwarder
        self.proxy, data = proxy, site.folder / "data"
        data.mkdir()
        self.launcher = read_only_root(data, "/dev/shm")
        role = urlsplit(proxy.url)
        self.role = role.username
        self.superuser_url = urlsplit(postgres.url)._replace(path=role.path).geturl()
        self.instances = {}
        self.answers_to_operator = []
        forwarder.ports += [site.port, free_port()]
        site.secrets.add(role.password)
        site.environment |= {
            "CONNECTOR_DATA_DIR": data,
            "CONNECTOR_PUBLIC_URL": forwarder.url,
            "DATABASE_URL": proxy.url,
            "DATABASE_SCHEMA": SCHEMA,
            "DATABASE_USERNAME": None,
            "DATABASE_PASSWORD": None,
            "launcher": self.launcher or [],
        }
        self.change_key()
        site.apaleo.auto_deliver = True
        site.apaleo.keep_bodies = site.engine.keep_bodies = False
        # Small accounts then have walks of many pages.
        site.apaleo.page_cap = 10

    def add_hotels(self, number):
        for serial in range(number):
            self.site.connect(f"hotel{serial:02}").account.generate(RESERVATIONS, seed=serial)
        self.hotels = list(self.site.hotels.values())
        # A sync mends what deliveries lose, so the other half gets none after its first.
        self.walked = self.hotels[::2]

    def change_key(self):
        key = self.site.environment["DJANGO_SECRET_KEY"] = secrets.token_urlsafe(48)
        self.site.secrets.add(key)

    def start(self):
        """The first instance is behind PgBouncer until a fault has it restarted."""
        if pgbouncer.PROGRAM:
            through = self.site.enter_context(pgbouncer.pooled(self.proxy.url))
            self.instances[self.site.port] = self.site.serve(DATABASE_URL=through)
        self.start_missing()

    @property
    def untried(self):
        lacking = {"PgBouncer": pgbouncer.PROGRAM, "a read-only root": self.launcher}
        return [what for what, is_there in lacking.items() if not is_there]

    def start_missing(self):
        """As a process manager would."""
        for port in self.forwarder.ports:
            if port not in self.instances or self.instances[port].returncode is not None:
                self.instances[port] = self.site.serve(SERVER_PORT=port)

    @property
    def alive(self):
        return [served for served in list(self.instances.values()) if served.returncode is None]

    def ask_for(self, run, hotel, served):
        # The web server may be dying.
        with suppress(requests.RequestException):
            answer = served.api("POST", f"/connections/{hotel.name}/{run}")
            self.answers_to_operator.append(answer.status_code)

    def connect(self):
        """As the superuser, who gets in even when the connector has taken every other slot."""
        options = f"-c search_path={SCHEMA}"
        return psycopg.connect(self.superuser_url, autocommit=True, options=options)

    def rows(self, query, *values):
        with self.connect() as database:
            return database.execute(query, values).fetchall()

    def count(self, rows, *values):
        return self.rows(f"select count(*) from {rows}", *values)[0][0]

    def pending(self):
        unsent = sum(len(hotel.account.outbox) for hotel in self.hotels)
        return unsent + self.count("deliveries_delivery where state = 'PENDING'")

    def open_runs(self):
        return {run for (run,) in self.rows("select id from sync_run where finished_at is null")}

    def is_synced(self):
        return not self.count("sync_syncstate where full_sync_requested_at is not null")

    def is_quiet(self):
        due = "sync_apaleoobject where due_at is not null"
        return not (self.pending() or self.open_runs() or self.count(due))


@contextmanager
def rig_of(connections):
    with ExitStack() as stack:
        postgres = stack.enter_context(throw_away_server())
        url = stack.enter_context(restricted_database(postgres.url, SCHEMA))
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="soak-")))
        forwarder = stack.enter_context(Forwarder())
        proxy = stack.enter_context(proxy_to(url))
        rig = Rig(stack.enter_context(Site(folder)), postgres, forwarder, proxy)
        rig.add_hotels(connections)
        yield rig
