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
Brings the people on Apaleo reservations and bookings into the GuestGraph engine.

  demo             try it all against made-up hotels, with no configuration
  serve            run the web server and the workers
  status           show each connection's health
  test_alert       send a test message to each alert channel

  preflight        check a connection's credentials and tenant
  preview          tell what a first sync would send and withhold
  full_sync        read every booking and reservation
  reconcile        read the reservations that changed lately
  refresh          follow merges and splits of held guest ids
  verify           compare Apaleo with the engine, and repair

  export           write a connection's held guest ids
  erase            list a guest's records, and never send them again

  reload           have every instance read the connections file again
  pause, resume    stop and restart a connection's calls
  subscription     remove or restore a webhook subscription
  refill           drop a stopped connection's state, and fill its tenant
  purge            delete the rows of a connection that left the file
  createsuperuser  make a console account

Add --help to a command for its options. `help` lists Django's own commands too."""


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
