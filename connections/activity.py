"""The record of what operators did, kept in the admin's log.

An entry's `object_repr` is its connection's name, also when the entry is about a run.
"""

import logging

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model
from django.utils.text import Truncator, capfirst

from connections.models import Connection

log = logging.getLogger(__name__)

# No user name has a space, so these cannot be a person's.
BY_CONNECTOR = "the connector"
BY_COMMAND, BY_API, BY_SIGNAL = "the command line", "the ops API", "a signal"
EVERY_CONNECTION = "all connections"
# An entry's flag, after Django's three.
FAILED = 4
LONGEST_NOTE = 2000


def record(
    name: str, by: str, what: str, note: str = "", *, failed: bool = False, run: Model | None = None
) -> None:
    """`what` begins with a verb in the past. The note is free text, so it stays out of the log."""
    log.info("%s: %s %s", name, by, what)
    # An entry needs a user, so the command line and the API each have one that cannot log in.
    without_login = {"is_active": False, "password": make_password(None)}
    user, _ = User.objects.get_or_create(username=by, defaults=without_login)

    message = capfirst(what)
    if note:
        message += f": {Truncator(note).chars(LONGEST_NOTE)}"

    subject = run or Connection(name=name)
    LogEntry.objects.create(
        user=user,
        content_type=ContentType.objects.get_for_model(subject),
        object_id=str(subject.pk),
        object_repr=name,
        action_flag=FAILED if failed else CHANGE,
        change_message=message,
    )
