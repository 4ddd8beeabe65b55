"""Runs in the `manage.py shell -c` of the release with format 2, after a new webhook secret.

A delivery starts the rebuild of the contact digests, and its task ends after one step.
"""

import json
import os

from django.test import Client

from deliveries.process import drain
from sync.models import TenantState
from sync.runs import rebuild

plan = json.loads(os.environ["UPGRADE_PLAN"])
# Small steps, so that a small hotel takes several.
setattr(rebuild, plan["step"], 2)

answer = Client(SERVER_NAME="127.0.0.1").post(plan["webhook"], plan["event"], "application/json")
assert answer.status_code == 202
drain("lakeview")
print(json.dumps(TenantState.objects.get().rebuild_cursor))
