import pytest
from axes.models import AccessAttempt
from django.test import Client

from tests.console.conftest import PASSWORD, account
from tests.harness import leaks
from tests.harness.clock import MINUTE


@pytest.fixture(autouse=True)
def _account(world):
    account("on-call", "Operator", PASSWORD)


def log_in(client, name="on-call", password=PASSWORD, **headers):
    form = {"username": name, "password": password}
    return client.post("/admin/login/", form, headers=headers).status_code


def guess(name="on-call"):
    forged = [{"x_forwarded_for": f"192.0.2.{n}", "user_agent": f"agent {n}"} for n in range(5)]
    return [log_in(Client(), name, "a-wrong-guess", **headers) for headers in forged]


def test_five_failures_lock_an_account_for_a_while_whatever_the_headers_say(world):
    assert guess() == [200, 200, 200, 200, 429]
    assert log_in(Client()) == 429
    world.later(16 * MINUTE)
    assert log_in(Client()) == 302


def test_a_lock_spares_other_accounts_and_a_browser_that_logged_in_before():
    account("night-shift", "Viewer", PASSWORD)
    own, colleagues = Client(), Client()
    assert (log_in(own), log_in(colleagues, "night-shift")) == (302, 302)
    own.post("/admin/logout/")
    guess()
    assert log_in(Client(), "night-shift") == 302
    assert log_in(own) == 302
    assert log_in(colleagues) == 429


def test_an_unknown_name_is_answered_like_a_known_one():
    assert guess("nobody") == guess()


def test_a_password_is_not_kept_whichever_field_it_was_typed_in(log):
    log_in(Client(), PASSWORD, PASSWORD)
    log_in(Client(), "on-call", f"{PASSWORD}!")
    assert AccessAttempt.objects.count() == 2
    assert PASSWORD not in leaks.database_text() + log.text
