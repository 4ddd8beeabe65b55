"""One history: a fresh hotel, the parts of its steps, and the checks on the way and at the end."""

from datetime import UTC, datetime
from itertools import islice

from hypothesis.stateful import RuleBasedStateMachine, invariant

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from sync.mapping.versions import RESERVATION
from sync.models import Run
from sync.runs import lifecycle
from tests.conftest import empty_database
from tests.convergence import mishaps, promises
from tests.convergence.choices import STEPS
from tests.convergence.desk import Desk
from tests.convergence.follower import Follower

FULL, RECONCILE = Run.Kind.FULL.value, Run.Kind.RECONCILE.value
NEVER = datetime.max.replace(tzinfo=UTC)


class History(RuleBasedStateMachine):
    def __init__(self, world, between_pages, late_engine, shared_with):
        super().__init__()
        late_engine.kept.clear()
        empty_database()
        world.apaleo.requests.clear()
        world.engine.requests.clear()
        world.hotel = self.hotel = world.connect("lakeview")
        self.world, self.between_pages = world, between_pages
        self.late_engine = late_engine
        self.shared_with = shared_with
        self.steward = promises.Steward()
        self.desk, self.clock = Desk(world), world.clock
        self.clients = Clients.open(world.connection(), RetryPolicy())
        self.submissions, self.unmerged = [], False
        self.open_sync, self.sync_will_tell = None, {}
        self.full_sync_ended = NEVER
        self.followers = [Follower(self.clients.connection, page_size=1000)]
        self.broken = False

    def apply(self, edit):
        key = self.desk.turn_to(edit.target)
        self.desk.edit(key, edit.change)
        self.desk.announce(key, edit.delivery)
        self.clock.advance(edit.then_wait)
        return key

    def remote_fault(self, fault):
        return mishaps.remote_fault(self.world, self.late_engine, fault)

    def submit_until(self, stop, edit):
        submission = mishaps.slow_submission(self.desk, self.clients, self.apply(edit))
        with self.remote_fault("refuses some" if stop == "half stored" else None):
            list(islice(submission, STEPS[stop]))
        self.what_was_told_is_in_step_or_due()
        return submission

    def meet(self, fate, submission):
        if fate == "goes on":
            list(submission)
        elif fate == "stalls":
            self.submissions.append(submission)

    def advance_sync(self, kind, pauses=False):
        """Goes on with the open sync if there is one."""
        if not self.open_sync:
            revisions = self.desk.revisions.items()
            self.sync_will_tell = {
                key: at for key, at in revisions if kind == FULL or key.type == RESERVATION
            }
            self.open_sync = lifecycle.start(self.world.connection(), kind, by="a test")
        run = self.open_sync
        if pauses:
            lifecycle.advance(run, should_end=lambda: True)
            run.refresh_from_db()
        else:
            self.world.see_through(run)
        if run.finished_at:
            assert run.outcome == "SUCCEEDED" or run.has_left_retries
            self.desk.tell(self.sync_will_tell)
            self.open_sync = None
            if run.kind == FULL:
                self.full_sync_ended = self.clock.now()

    @invariant()
    def what_was_told_is_in_step_or_due(self):
        """After every step, since the next edit of an object would mend a fault unseen."""
        self.broken = True
        self.late_engine.catch_up()
        # A full sync trusts its own listing of a booking, whatever it submits afterwards.
        listing = self.open_sync and self.open_sync.kind == FULL
        since = NEVER if listing else self.full_sync_ended
        self.desk.tell(promises.bookings_brought_along(self.desk, self.hotel.tenant, since))
        promises.assert_in_step(self.hotel, exempt=self.desk.untold() | promises.due())
        promises.assert_nobody_is_mixed(self.hotel.tenant, self.steward)
        for follower in self.followers:
            follower.step()
        self.broken = False

    def quiet_down(self):
        for _ in range(5):
            if promises.due():
                self.clock.advance(3600)
                self.world.drain()
        assert not promises.due()
        self.what_was_told_is_in_step_or_due()

    def teardown(self):
        """Each stage is checked before the next, which could hide its faults."""
        if self.broken:
            return
        self.clock.advance(60)
        self.desk.post_late()
        self.quiet_down()
        if self.open_sync:
            self.advance_sync(self.open_sync.kind)
        self.advance_sync(RECONCILE)
        self.quiet_down()
        assert not [key for key in self.desk.untold() if key.type == RESERVATION]
        if self.desk.untold():
            self.advance_sync(FULL)
        for submission in self.submissions:
            list(submission)
        self.quiet_down()
        promises.assert_in_step(self.hotel, exempt=())
        self.world.refresh()
        promises.assert_owners_held(self.hotel, self.unmerged)
        for follower in self.followers:
            follower.finish()
        self.edits_that_move_no_hash_submit_nothing()
        self.shared_with.update(promises.sources_of_withheld_contacts(self.hotel.tenant))

    def edits_that_move_no_hash_submit_nothing(self):
        received = self.hotel.tenant.received
        # A booking whose dates moved under one version does send them with its next.
        for key in [key for key in self.desk.revisions if key not in self.desk.redated]:
            self.desk.edit(key, "no person")
            self.desk.announce(key, "prompt")
        self.quiet_down()
        assert self.hotel.tenant.received == received
