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
    # A page of JSON is thousands of containers with no cycle; the default would scan them often.
    gc.set_threshold(50_000)
    # Spares the exit a last search for cycles, which takes a third of a second.
    atexit.register(gc.freeze)
    os.environ["DJANGO_SETTINGS_MODULE"] = "guestgraph_apaleo.settings"
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        return print(OVERVIEW)
    if sys.argv[1:] == ["--version"]:
        return print(__version__)
    try:
        with ExitStack() as cleanup:
            # Presets change the environment, so they come before the settings read it.
            if sys.argv[1:2] == ["demo"]:
                cleanup.enter_context(presets.throw_away())
            elif sys.argv[1:2] == ["serve"] and "--local" in sys.argv:
                presets.this_machine()
            settings.INSTALLED_APPS  # noqa: B018 (Django would put a fault off until later)
            execute_from_command_line(sys.argv)
    except ImproperlyConfigured as fault:
        sys.exit(str(fault))
    except DatabaseFault as fault:
        cause = str(fault).partition("\n")[0]
        sys.exit(f"Cannot use {settings.DATABASE_LABEL}: {cause}")
    except KeyboardInterrupt:
        sys.exit(130)
