"""Runs in the released code's `manage.py shell -c`, so the names here are those of that commit.

It uses the webhook and the console as Apaleo and an operator would, and prints what the ops API
answers afterwards.
"""

import json
import os

from connections.link import Link
from connections.patience import Patience
from deliveries.draining import drain
from django.conf import settings
from django.contrib.auth.models import Group, User
from django.db.models import Sum
from django.test import Client
from sync.submitting import fetch_and_submit
from sync.versions import Key

from connections import subscriptions
from connections.models import Connection
from deliveries.models import Delivery, Tally
from sync import runs
from sync.models import ApaleoObject, HeldGuestId

plan = json.loads(os.environ["UPGRADE_PLAN"])
stays, events = plan["stays"], plan["events"]
web = Client(SERVER_NAME="127.0.0.1")


def connection():
    return Connection.objects.get()


def deliver(*names):
    for name in names:
        assert web.post(plan["webhook"], events[name], "application/json").status_code == 202


def dismiss(path, row, reason):
    form = {"action": "dismiss", "_selected_action": row.pk, "confirmed": "1", "reason": reason}
    assert web.post(path, form).status_code == 302


def api(path):
    answer = web.get(path, headers={"Authorization": f"Bearer {settings.OPS_TOKEN}"})
    assert answer.status_code == 200
    return answer.json()


User.objects.create_superuser("root", password=plan["password"])
for name, group in (("ada", "Operator"), ("vic", "Viewer")):
    user = User.objects.create_user(name, password=plan["password"], is_staff=True)
    user.groups.add(Group.objects.get(name=group))
web.force_login(User.objects.get(username="ada"), settings.AUTHENTICATION_BACKENDS[-1])

runs.advance(runs.start(connection(), "REFRESH", "the command line"))
split = HeldGuestId.objects.awaiting_person().get(object__object_id=stays["decided"])
assert web.post(f"/admin/split/{split.pk}/", {"guest_id": plan["choice"]}).status_code == 302

deliver("ignored", "processed", "refused", "both_dismissed", "delivery_dismissed")
drain("lakeview")
# As a run would, so that this one is refused without a delivery.
fetch_and_submit(
    Link.open(connection(), Patience()), [Key("reservation", stays["object_dismissed"])]
)
for name in ("both_dismissed", "object_dismissed"):
    row = ApaleoObject.objects.get(object_id=stays[name])
    dismiss("/admin/sync/apaleoobject/", row, plan["reasons"][name])
for name in ("both_dismissed", "delivery_dismissed"):
    row = Delivery.objects.get(event_id=events[name]["id"])
    dismiss("/admin/deliveries/delivery/", row, plan["reasons"][name])

for kind in ("FULL", "REFRESH"):
    run = runs.start(connection(), kind, "ada")
    runs.advance(run, should_end=lambda: True)
    assert run.row.open().get().cursor
# Taking over a subscription requests a full sync, which the open one began too early to serve.
subscriptions.confirm(connection())
deliver("untried")

answers = {
    "status": api("/status")["connections"][0],
    **{
        one: api(f"/connections/lakeview/{one}")["items"]
        for one in ("deliveries", "runs", "splits")
    },
    "objects": {n: api(f"/connections/lakeview/objects/reservation/{i}") for n, i in stays.items()},
    "tallies": Tally.objects.aggregate(processed=Sum("processed"), failed=Sum("failed")),
    "whyRequested": connection().full_sync_owed_reason,
}
print(json.dumps(answers))
