"""The product's settings, on a database and a data folder of this process's own."""

import atexit
import os
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from guestgraph_apaleo.environment import Environment
from tests.harness import databases

cleanup = ExitStack()
atexit.register(cleanup.close)
for name in Environment.model_fields:
    os.environ.pop(name.upper(), None)
os.environ["CONNECTOR_DATA_DIR"] = cleanup.enter_context(TemporaryDirectory())
# Nothing listens there. A test that forgets the sandbox must not reach Apaleo.
for host in ("IDENTITY", "API", "WEBHOOK"):
    os.environ[f"APALEO_{host}_URL"] = "http://127.0.0.1:1"
if server := databases.server_url():
    os.environ["DATABASE_URL"] = cleanup.enter_context(databases.restricted_database(server))

from guestgraph_apaleo.settings import *  # noqa: E402, F403
