"""The entry point: Django's commands, with a fault in the set-up told in plain lines."""

import atexit
import gc
import os
import sys
from contextlib import ExitStack

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import Error as DatabaseFault

from guestgraph_apaleo import __version__, presets

OVERVIEW = """\
Sends the people on Apaleo's reservations and bookings to the GuestGraph engine,
which makes one guest of each person's stays. A connection is one Apaleo
account, with its entry in the connections file.

Run it
  demo             try it on made-up hotels, with no configuration
  serve            run the connector, with its console and API
  status           show how each connection is doing, and what to do next
  createsuperuser  make a login for the console
  test_alert       send a test message to each alert channel

Add or remove a hotel
  preflight        check a connection's credentials and permissions
  preview          show what a first sync would send, and send nothing
  reload           have the running connector read the connections file again
  pause, resume    stop a connection's syncing, and start it again
  subscription     stop or restart Apaleo's notices of changes (the webhook)
  purge            delete what is stored about a connection that left the file

Sync now (`serve` does the first three by itself)
  full_sync        read every reservation and booking, and send what changed
  reconcile        the same, for recently changed reservations only
  refresh          find out which guests were merged or split in the engine
  verify           compare Apaleo with the engine; --repair mends differences
  refill           start a connection afresh, to fill a new or emptied tenant

Guests
  export           list the guest ids on every reservation and booking
  erase            list a guest's records, and never send them again

Add --help to a command for its options. `help` also lists Django's commands."""


def main() -> None:
    # Look for cycles less often: a page of JSON makes thousands of containers, and no cycle.
    gc.set_threshold(50_000)
    # Skip the last garbage collection at exit, which takes a third of a second.
    atexit.register(gc.freeze)
    os.environ["DJANGO_SETTINGS_MODULE"] = "guestgraph_apaleo.settings"

    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"]):
        print(OVERVIEW)
        return
    if arguments == ["--version"]:
        print(__version__)
        return

    command = arguments[0]
    try:
        with ExitStack() as cleanup:
            # Presets change the environment, so they come before the settings read it.
            if command == "demo":
                cleanup.enter_context(presets.throw_away())
            elif command == "serve" and "--local" in arguments:
                presets.this_machine()

            # Load the settings now, since Django would put off a fault in them until later.
            settings.INSTALLED_APPS  # noqa: B018
            execute_from_command_line(sys.argv)
    except ImproperlyConfigured as fault:
        sys.exit(str(fault))
    except DatabaseFault as fault:
        cause = str(fault).partition("\n")[0]
        sys.exit(f"Cannot use {settings.DATABASE_LABEL}: {cause}")
    except KeyboardInterrupt:
        sys.exit(130)
