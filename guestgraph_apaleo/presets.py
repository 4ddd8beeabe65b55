"""Ready-made environments: one for `serve --local`, one for `demo`."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.exceptions import ImproperlyConfigured

from guestgraph_apaleo.environment import Environment

LOCAL_FILE = Path("connections.local.yaml")
LOCAL_CONNECTIONS = """\
# Replace the three Apaleo values with those of your account's client.
connections:
  local:
    tenantLabel: Local engine
    engineBaseUrl: http://localhost:8080
    engineApiKey: demo-key
    apaleoAccount: REPLACE-ME
    apaleoClientId: REPLACE-ME
    apaleoClientSecret: REPLACE-ME
    apaleoPropertyIds: []
    webhookSecret: {secret}
"""


def this_machine() -> None:
    """Fill in whichever of the three required variables are unset."""
    env = Environment.read()
    if env.connector_connections_file is None:
        os.environ["CONNECTOR_CONNECTIONS_FILE"] = str(LOCAL_FILE.resolve())
        if not LOCAL_FILE.exists():
            write_local_file()
    if env.connector_public_url is None:
        os.environ["CONNECTOR_PUBLIC_URL"] = f"http://localhost:{env.server_port}"
    if env.connector_ops_token is None:
        # A tunnel to Apaleo puts the ops API on the internet, so the token is never a fixed one.
        token = secrets.token_hex(16)
        os.environ["CONNECTOR_OPS_TOKEN"] = token
        print(f"The ops token for this start is {token}", flush=True)


def write_local_file() -> None:
    try:
        LOCAL_FILE.touch(mode=0o600)
        LOCAL_FILE.write_text(LOCAL_CONNECTIONS.format(secret=secrets.token_hex(24)))
    except OSError as fault:
        raise ImproperlyConfigured(f'Cannot write "{LOCAL_FILE}": {fault.strerror}.') from None
    print(f"Wrote {LOCAL_FILE}. Replace its Apaleo placeholders.", file=sys.stderr)


@contextmanager
def throw_away() -> Iterator[None]:
    """Forget the user's configuration, and keep all state in a folder that is then deleted."""
    for name in Environment.model_fields.keys() - {"tz"}:
        os.environ.pop(name.upper(), None)
    with TemporaryDirectory(prefix="guestgraph-apaleo-demo-") as folder:
        os.environ["CONNECTOR_DATA_DIR"] = folder
        os.environ["CONNECTOR_CONNECTIONS_FILE"] = str(Path(folder, "connections.yaml"))
        yield
