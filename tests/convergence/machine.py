"""A hotel, its connector and its engine as a state machine, in which anything may happen next."""

from contextlib import ExitStack
from itertools import islice

from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from tests.convergence import mishaps
from tests.convergence.choices import (
    LOST,
    NEW_PEOPLE,
    PROMPT,
    SAME,
    Edit,
    anywhere,
    contact_kinds,
    early,
    edits,
    fates,
    faults,
    indexes,
    pick,
    stops,
)
from tests.convergence.follower import Follower
from tests.convergence.history import FULL, RECONCILE, History
from tests.harness import crm


class Hotel(History):
    @initialize(synced=pick(True, True, True, False))
    def start(self, synced):
        if synced:
            self.advance_sync(FULL)
            self.clock.advance(3)

    @rule(edit=edits())
    def edit(self, edit):
        self.apply(edit)

    @rule(edit=edits(delivery=["prompt", "doubled"]), fault=faults)
    def edit_and_drain(self, edit, fault):
        self.apply(edit)
        self.drain(fault, wait=0)

    @rule(fault=faults, wait=pick(0, 3, 60, 60, 7200))
    def drain(self, fault, wait):
        self.clock.advance(wait)
        with self.remote_fault(fault):
            self.world.drain()

    @rule()
    def late_deliveries_arrive(self):
        self.desk.post_late()

    @rule(edit=edits(delivery=PROMPT), at=early)
    def drain_is_killed(self, edit, at):
        self.apply(edit)
        with mishaps.killed_after(at):
            self.world.drain()

    @rule(first=edits(delivery=PROMPT, wait=[0]), second=edits(SAME), fault=faults)
    def edits_share_a_second(self, first, second, fault):
        self.edit_and_drain(first, fault)
        self.edit_and_drain(second, None)

    @rule(
        edit=edits(delivery=PROMPT, wait=[3]),
        at=early,
        rival=edits(SAME, delivery=PROMPT),
    )
    def edit_arrives_during_a_drain(self, edit, at, rival):
        self.apply(edit)
        with mishaps.overtaken_after(at, lambda: self.edit_and_drain(rival, None)):
            self.world.drain()

    @rule(
        edit=edits(delivery=["late", "lost"], wait=[3, 3, 0]),
        stop=stops,
        rival=st.none() | edits(SAME, delivery=LOST, wait=[0, 3]),
        fate=fates,
    )
    def submission_is_interrupted(self, edit, stop, rival, fate):
        submission = self.submit_until(stop, edit)
        if rival:
            self.submit_until("recorded", rival)
        self.meet(fate, submission)

    @rule(
        edit=edits(change=NEW_PEOPLE, delivery=LOST, wait=[3]),
        stop=stops,
        revert=edits(SAME, ["revert"], PROMPT, [3]),
        fate=fates,
    )
    def edit_is_taken_back_during_its_submission(self, edit, stop, revert, fate):
        submission = self.submit_until(stop, edit)
        self.edit_and_drain(revert, None)
        self.meet(fate, submission)

    @rule(change=pick("no person", "replace"), stop=pick("read", "sent"), fate=fates)
    def booker_changes_unannounced_while_the_booking_is_submitted(self, change, stop, fate):
        self.submit_until("recorded", Edit("its booking", "replace", "lost", 3))
        submission = self.submit_until(stop, Edit("its booking", change, "lost", 3))
        self.apply(Edit("its booking", "replace", "lost", 3))
        self.submit_until("recorded", Edit("its reservation", "replace", "lost", 3))
        self.meet(fate, submission)

    @rule(stop=pick("sent", "recorded"))
    def dates_that_move_under_one_version_travel_with_the_next(self, stop):
        self.submit_until(stop, Edit("its booking", "replace", "lost", 3))
        stay = self.apply(Edit("its reservation", "dates", "prompt", 60))
        self.world.drain()
        self.edit_and_drain(Edit("its booking", "no person", "prompt", 3), None)
        [booker] = self.hotel.tenant.roster(*self.desk.booking_of(stay)).values()
        assert booker.body["sourceObject"]["businessEnd"] == self.desk.document(stay)["departure"]

    @rule(page_size=pick(4, 1000))
    def another_system_exports(self, page_size):
        self.followers[1:] = [Follower(self.clients.connection, page_size)]

    @rule(
        kind=contact_kinds,
        stay=indexes,
        stop=pick("read", "claimed", "claimed", "sent", "half stored"),
        rival=pick("drains", "submits", "syncs"),
        fate=fates,
    )
    def two_workers_have_one_new_contact_for_two_people(self, kind, stay, stop, rival, fate):
        self.desk.new_shared_contact(kind)
        submission = self.submit_until(stop, Edit(stay, "share", "lost", 3))
        self.share_on(stay + 1, rival)
        self.meet(fate, submission)

    @rule(
        kind=contact_kinds,
        stay=indexes,
        fault=pick("stores and times out", *mishaps.LATE),
        is_taken_back=st.booleans(),
        wait=pick(0, 60),
        rival=pick("drains", "submits"),
    )
    def contact_in_an_unanswered_request_turns_up_on_another_person(
        self, kind, stay, fault, is_taken_back, wait, rival
    ):
        self.desk.new_shared_contact(kind)
        self.edit_and_drain(Edit(stay, "share", "prompt", 3), fault)
        if is_taken_back:
            self.apply(Edit(stay, "replace", "prompt", 3))
        self.clock.advance(wait)
        self.share_on(stay + 1, rival)

    @rule(kind=contact_kinds, stay=indexes, rival=pick("drains", "submits", "syncs", "not yet"))
    def another_source_system_has_a_contact_first(self, kind, stay, rival):
        self.desk.new_shared_contact(kind)
        crm.add_customer(self.hotel.tenant, self.desk.account.person(**self.desk.shared))
        self.share_on(stay, rival)

    def share_on(self, stay, worker):
        if worker == "drains":
            self.edit_and_drain(Edit(stay, "share", "prompt", 3), None)
        elif worker == "submits":
            self.submit_until("recorded", Edit(stay, "share", "lost", 3))
        elif worker == "syncs":
            self.apply(Edit(stay, "share", "lost", 3))
            self.advance_sync(RECONCILE, pauses=True)

    @rule(which=indexes, steps=pick(1, 3))
    def stalled_submission_goes_on(self, which, steps):
        if self.submissions:
            list(islice(self.submissions[which % len(self.submissions)], steps))

    @rule(
        kind=pick(RECONCILE, RECONCILE, FULL),
        unannounced=pick("in turn", "in one second", "none"),
        meanwhile=st.tuples(*[pick(0, 1, None)] * 4),
        fault=faults,
        fate=pick("completes", "completes", "completes", "is killed", "is overtaken", "pauses"),
        at=anywhere,
        rival=edits(),
    )
    def sync(self, kind, unannounced, meanwhile, fault, fate, at, rival):
        """`meanwhile` edits one reservation of each page just read, which shifts the next."""
        for index in range(0 if unannounced == "none" else len(self.desk.stays)):
            self.apply(Edit(index, "replace", "lost", then_wait=int(unannounced == "in turn")))
        self.clock.advance(3)
        self.between_pages.plan(self.desk, meanwhile)
        with ExitStack() as stack:
            stack.callback(self.between_pages.plan, self.desk, [])
            stack.enter_context(self.remote_fault(fault))
            if fate == "is killed":
                stack.enter_context(mishaps.killed_after(at))
            elif fate == "is overtaken":
                stack.enter_context(
                    mishaps.overtaken_after(at, lambda: (self.apply(rival), self.world.drain()))
                )
            self.advance_sync(kind, pauses=fate == "pauses")

    @rule(
        one=indexes,
        other=indexes,
        refreshed=st.booleans(),
        then=pick("stays", "stays", "loses a record", "is split"),
    )
    def guest_is_merged(self, one, other, refreshed, then):
        tenant = self.hotel.tenant
        records = [r for key in self.desk.revisions for r in tenant.roster(*key).values()]
        if not records:
            return
        record, kin = records[one % len(records)], records[other % len(records)]
        # A sync that was killed may still have a request on its way.
        with tenant.lock:
            self.steward.takes_for_one(record, kin)
            tenant.merge(kin.guest_id, record.guest_id)
        if refreshed:
            self.world.refresh()
        with tenant.lock:
            owned = tenant.graph.guests[record.guest_id].records
            if then != "stays" and len(owned) > 1:
                leaving = owned if then == "is split" else [record]
                tenant.unmerge(record.guest_id, [r.id for r in leaving])
                self.unmerged = True

    @rule(at=pick(*range(4, 12)), rival=edits(delivery=PROMPT))
    def refresh(self, at, rival):
        with mishaps.overtaken_after(at, lambda: self.edit_and_drain(rival, None)):
            assert self.world.refresh().outcome == "SUCCEEDED"
