"""Counts failed logins, and ends locks and sessions.

Behind a proxy the address tells nothing, so failures count by account. A browser in which the
account has logged in keeps a count of its own, so that a stranger's guesses cannot lock it out.
"""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models import Q, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

COOKIE = "known_browser"
KNOWN_FOR = timedelta(days=365)


def counted_as(request: HttpRequest, credentials: Mapping[str, Any] | None) -> str:
    """The name under which a failed login is counted."""
    posted = credentials or request.POST
    typed = str(posted.get("username", ""))
    is_account = typed.isprintable() and User.objects.filter(username=typed).exists()
    if not is_account:
        # It may be a password in the wrong field, so it is not stored as typed.
        digest = salted_hmac(__name__, typed, algorithm="sha256").hexdigest()
        return f"unknown {digest[:16]}"

    browser = request.get_signed_cookie(COOKIE, None, salt=typed, max_age=KNOWN_FOR)
    if browser:
        return f"{typed} in browser {browser}"
    return typed


def failures_of(user: User) -> Any:
    name = user.get_username()
    in_any_browser = Q(username=name) | Q(username__startswith=f"{name} in browser ")
    return AccessAttempt.objects.filter(in_any_browser)


def unlock(user: User) -> None:
    failures_of(user).delete()


def is_locked(user: User) -> bool:
    recent = failures_of(user).filter(attempt_time__gt=timezone.now() - settings.AXES_COOLOFF_TIME)
    counts = recent.values("username").annotate(failures=Sum("failures_since_start"))
    return bool(counts.filter(failures__gte=settings.AXES_FAILURE_LIMIT).exists())


def end_sessions(user: User) -> None:
    """Django keeps an inactive user's sessions, which would work again on reactivation."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()


def remember_browser(response: HttpResponse, username: str) -> None:
    response.set_signed_cookie(
        COOKIE,
        secrets.token_hex(8),
        salt=username,
        max_age=KNOWN_FOR,
        path=settings.SESSION_COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
