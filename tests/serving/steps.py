"""What these tests do again and again to a running `serve`."""

from sync.models import Run
from tests.harness.processes import eventually


def arrives(served, hotel):
    """A new reservation's delivery is taken, and its guest reaches the engine."""
    stay = hotel.account.add_reservation(notify=False)
    assert served.post(hotel, stay) == 202
    eventually(lambda: hotel.in_step(stay), what=f"a delivery of {hotel.name} arrives")


def ask_for(served, run, name="lakeview"):
    answer = served.api("POST", f"/connections/{name}/{run}")
    assert answer.ok, answer.text
    return Run.objects.filter(pk=answer.json()["runId"])


def succeeds(run):
    eventually(lambda: run.get().finished_at, what="a run ends")
    assert (run.get().outcome, run.get().last_error) == ("SUCCEEDED", "")


def all_settled(world, served):
    for name in world.hotels:
        served.settled(name)
    eventually(lambda: not Run.objects.open().exists())
    return served
