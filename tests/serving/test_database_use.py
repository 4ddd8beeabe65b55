import time
from contextlib import ExitStack

from django import db
from django.db.backends.signals import connection_created
from django_q.models import OrmQ

from connections.leases import lease
from deliveries.models import Inbox
from guestgraph_apaleo.serving import jobs, web_server
from guestgraph_apaleo.serving.broker import PatientBroker
from tests.harness.processes import eventually


def test_two_instances_at_their_busiest_leave_room_in_a_default_postgresql():
    lanes = sum(lane.width for lane in jobs.LANES.values())
    web = web_server.WORKERS * web_server.THREADS
    # A cluster has a pusher, a monitor, a worker and one lease renewal.
    clusters, sweep = 2 * 4, 1
    for_superusers, for_commands = 3, 4

    assert 2 * (lanes + web + clusters + sweep) <= 100 - for_superusers - for_commands


def test_leases_that_renew_together_hold_one_database_connection_between_them(world):
    names = [world.connect(f"hotel-{number}").name for number in range(5)]
    opened, open_at_once = set(), []

    def connect_slowly(connection, **signal):
        opened.add(connection)
        time.sleep(0.1)
        open_at_once.append(sum(one.connection is not None for one in opened.copy()))

    with ExitStack() as stack:
        for name in names:
            stack.enter_context(lease(Inbox.objects.filter(connection=name)))
        taken = Inbox.objects.filter(connection__in=names).latest("lease_until").lease_until
        connection_created.connect(connect_slowly)
        stack.callback(connection_created.disconnect, connect_slowly)
        eventually(lambda: Inbox.objects.filter(lease_until__gt=taken).count() == len(names))

    assert max(open_at_once) == 1


def test_the_broker_sits_out_a_database_outage_and_keeps_its_tasks(database):
    broker = PatientBroker("a-queue")
    task_id = broker.enqueue("a task")

    def away(*query):
        raise db.OperationalError

    with db.connection.execute_wrapper(away):
        broker.acknowledge(task_id)
        assert broker.dequeue() is None

    assert broker.dequeue() == [(task_id, "a task")]
    broker.acknowledge(task_id)
    assert not OrmQ.objects.exists()
