"""A site whose connector also runs inside the test's own process."""

import json
import math

from django.conf import settings
from django.test import Client, override_settings
from django.utils import timezone

from connections import config, startup
from connections.config import configs
from connections.jobs import Cluster
from connections.leases import unleased
from connections.models import Connection
from deliveries.models import Inbox
from deliveries.process import drain
from guestgraph_apaleo.models import Heartbeat
from sync.models import ApaleoObject, HeldGuestId, Run, SyncState, WithheldContact
from sync.runs import lifecycle
from tests.harness.clock import SharedClock
from tests.harness.processes import FEW_WORKERS, OPS_TOKEN
from tests.harness.site import Site


class World(Site):
    """Starts with the connection `lakeview`, which each method takes unless told another."""

    def __init__(self, folder, real_time=False):
        super().__init__(folder)
        self.real_time = real_time
        if real_time:
            # `later` moves Apaleo's clock alone. It starts behind, so no edit is in the future.
            self.apaleo.clock.advance(-30 * 86400)
        else:
            self.apaleo.clock = SharedClock()
            self.enter_context(self.apaleo.clock.in_the_connector())
        self.clock = self.apaleo.clock
        self.environment |= FEW_WORKERS
        hosts = {f"APALEO_{host}_URL": self.apaleo.url for host in ("IDENTITY", "API", "WEBHOOK")}
        self.enter_context(
            override_settings(CONNECTIONS_FILE=self.file, OPS_TOKEN=OPS_TOKEN, **hosts)
        )
        self.callback(forget_the_file)
        self.web = Client(raise_request_exception=False)
        self.hotel = self.connect("lakeview")
        self.account, self.tenant = self.hotel.account, self.hotel.tenant

    def write_file(self):
        """As after a restart."""
        self.write_draft()
        startup.enrol(list(configs()))

    def write_draft(self):
        """As for a command that is given another file than `serve` has."""
        super().write_file()
        forget_the_file()

    def connection(self, name="lakeview"):
        return Connection.objects.get(name=name)

    def run(self, kind, name="lakeview"):
        return self.see_through(self.start_run(kind, name))

    def start_run(self, kind, name="lakeview"):
        return lifecycle.start(self.connection(name), kind, by="a test")

    def see_through(self, run, most_waits=30):
        """Each wait passes at once. A run that keeps waiting is given back open."""
        for _ in range(most_waits):
            lifecycle.advance(run)
            run.refresh_from_db()
            if run.finished_at:
                break
            if run.waits_until:
                self.later(math.ceil((run.waits_until - timezone.now()).total_seconds()))
        return run

    def sync_state(self, name="lakeview"):
        return SyncState.objects.get(connection=name)

    def full_sync(self, name="lakeview"):
        return self.run(Run.Kind.FULL, name)

    def reconcile(self, name="lakeview"):
        return self.run(Run.Kind.RECONCILE, name)

    def refresh(self, name="lakeview"):
        return self.run(Run.Kind.REFRESH, name)

    def api(self, method, path):
        return self.web.generic(method, path, headers={"Authorization": f"Bearer {OPS_TOKEN}"})

    def post(self, event, name="lakeview"):
        body = event if isinstance(event, bytes) else json.dumps(event)
        return self.web.post(self.hotels[name].webhook_path, body, "application/json")

    def deliver(self, object_id, topic="Reservation", name="lakeview"):
        event = self.hotels[name].account.event(topic, "changed", object_id)
        assert self.post(event, name).status_code == 202

    def drain(self, name="lakeview"):
        drain(name)

    def settle(self, name="lakeview"):
        """With the second read that follows a delivery whose first showed nothing new."""
        self.drain(name)
        self.later()
        self.drain(name)

    def is_due(self, name="lakeview"):
        return Inbox.objects.filter(unleased(), connection=name).due().exists()

    def beat(self, *clusters, instance="test"):
        """As the workers of a running `serve` do."""
        for cluster in clusters or Cluster.values:
            Heartbeat(f"{cluster}-{instance}", cluster, timezone.now()).save()

    def later(self, seconds=3):
        """Let time pass. By default, enough for an edit's second to be over."""
        self.clock.advance(seconds)

    def own(self, process):
        super().own(process)
        assert self.real_time, "A process cannot share the test's clock. Mark the test `real_time`."
        return process

    def edit(self, reservation_id, **fields):
        """Edit a reservation, and let its second pass."""
        self.account.edit_reservation(reservation_id, **fields)
        self.later()

    def row(self, object_id, name="lakeview"):
        return ApaleoObject.objects.get(connection=name, object_id=object_id)

    def held(self, object_id, name="lakeview"):
        """The primary guest comes first, then the companions by position."""
        slots = HeldGuestId.objects.filter(connection=name, object__object_id=object_id)
        return {(slot.role, slot.position): slot for slot in slots.order_by("-role", "position")}

    def withheld(self, object_id, name="lakeview"):
        rows = WithheldContact.objects.current().filter(
            connection=name, object__object_id=object_id
        )
        return set(rows.values_list("role", "kind", "reason"))

    def assert_converged(self, name="lakeview"):
        """The engine's rosters equal Apaleo's, and each slot holds its roster record's ids."""
        hotel = self.hotels[name]
        assert hotel.out_of_step() == []
        held = {}
        for slot in HeldGuestId.objects.filter(connection=name).select_related("object"):
            held.setdefault(slot.object.key, {})[slot.slot] = (slot.source_record_id, slot.guest_id)
        for key in hotel.objects():
            roster = hotel.tenant.roster(*key, settings.ENGINE_SOURCE_SYSTEM)
            assert held.get(key) == {slot: (r.id, r.guest_id) for slot, r in roster.items()}, key


def forget_the_file():
    config.use(None)
