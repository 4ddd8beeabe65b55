"""Runs in the `manage.py shell -c` of the release with format 2, so the names are that commit's.

It leaves work of every kind open, and prints what the ops API answers afterwards.
"""

import json
import os

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.test import Client

from connections.models import Connection
from deliveries.process import drain
from sync.runs import lifecycle

plan = json.loads(os.environ["UPGRADE_PLAN"])
web = Client(SERVER_NAME="127.0.0.1")


def deliver(name):
    assert web.post(plan["webhook"], plan["events"][name], "application/json").status_code == 202


def api(path):
    headers = {"Authorization": f"Bearer {settings.OPS_TOKEN}"}
    answer = web.get(f"/connections/lakeview/{path}", headers=headers)
    assert answer.status_code == 200
    return answer.json()


user = User.objects.create_user("ada", password=plan["password"], is_staff=True)
user.groups.add(Group.objects.get(name="Operator"))
first_page = api("held-ids?limit=10")

lifecycle.advance(lifecycle.start(Connection.objects.get(), "REFRESH", "ada"))
for name in ("processed", "refused", "anonymised"):
    deliver(name)
drain("lakeview")
deliver("untried")
lifecycle.start(Connection.objects.get(), "FULL", "ada")

paths = [
    *("deliveries", "runs", "splits", "left-in-engine"),
    f"held-ids?limit=10&cursor={first_page['nextCursor']}",
    f"changes?cursor={first_page['changesCursor']}",
]
answers = {path: api(path) for path in paths}
print(json.dumps({"answers": answers, "cursor": answers[paths[-1]]["nextCursor"]}))
