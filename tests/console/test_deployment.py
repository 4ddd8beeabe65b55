"""The console as a real `serve` and real commands give it."""

import re
import sqlite3
from contextlib import closing

import pytest
import requests

from tests.console.conftest import LAKEVIEW, PASSWORD, account

ORIGIN = "https://hotels.example"
PROXIED = {"Host": "hotels.example", "X-Forwarded-Proto": "https"}


@pytest.mark.slow
@pytest.mark.real_time
def test_behind_an_https_proxy_under_a_path(world):
    account("on-call", "Operator", PASSWORD)
    served = world.serve("--only", "web", CONNECTOR_PUBLIC_URL=f"{ORIGIN}/apaleo-link")

    def ask(path, headers=PROXIED, method="GET", **options):
        url = served.url + path
        return requests.request(method, url, headers=headers, allow_redirects=False, **options)

    login = ask("/apaleo-link/admin/login/")
    assert "max-age" in login.headers["Strict-Transport-Security"]
    for asset in re.findall(r'(?:href|src)="([^"#]+\.\w+)"', login.text):
        assert asset.startswith("/apaleo-link/static/")
        assert ask(asset).ok

    token = login.cookies["csrftoken"]
    form = {"username": "on-call", "password": PASSWORD, "csrfmiddlewaretoken": token}
    post = {"method": "POST", "data": form, "cookies": {"csrftoken": token}}
    assert (
        ask("/admin/login/", PROXIED | {"Origin": "https://a.example"}, **post).status_code == 403
    )
    # This proxy takes the path off and does not pass the host on.
    entered = ask("/admin/login/", {"X-Forwarded-Proto": "https", "Origin": ORIGIN}, **post)
    assert entered.headers["Location"] == "/apaleo-link/admin/"
    assert {(c.secure, c.path) for c in entered.cookies} == {(True, "/apaleo-link/admin/")}
    home = ask("/apaleo-link/admin/", cookies=entered.cookies.get_dict())
    assert f'href="/apaleo-link{LAKEVIEW}"' in home.text

    by_ip = {"Host": "10.1.2.3:8081"}
    assert ask("/admin/", by_ip).headers["Location"] == f"{ORIGIN}/apaleo-link/admin/"
    assert ask("/admin/login/", PROXIED | by_ip).status_code == 400
    assert ask("/actuator/health", by_ip).status_code == 200
    assert ask("/status", by_ip).status_code == 401
    assert ask(world.hotel.webhook_path, by_ip, "POST").status_code == 200


@pytest.mark.slow
@pytest.mark.real_time
def test_the_deployment_check_is_clean(world):
    checked = world.command(
        "check", "--deploy", "--fail-level", "WARNING", CONNECTOR_PUBLIC_URL=ORIGIN
    )
    assert checked.returncode == 0, checked.stderr


@pytest.mark.slow
@pytest.mark.real_time
def test_createsuperuser_works_on_a_new_machine_without_a_connections_file(world, tmp_path):
    made = world.command(
        *["createsuperuser", "--noinput", "--username", "root", "--email", "root@hotels.example"],
        CONNECTOR_CONNECTIONS_FILE=None,
        CONNECTOR_DATA_DIR=tmp_path / "new",
        DATABASE_URL=None,
    )
    assert made.returncode == 0, made.stderr
    with closing(sqlite3.connect(next((tmp_path / "new").glob("*.sqlite3")))) as database:
        assert database.execute("select username from auth_user").fetchall() == [("root",)]
        assert set(database.execute("select name from auth_group")) == {("Viewer",), ("Operator",)}


def test_errors_are_pages_in_the_console_and_problem_details_outside(world):
    assert world.web.get("/admin/nothing/")["Content-Type"].startswith("text/html")
    assert world.web.get("/administer")["Content-Type"] == "application/problem+json"
    assert world.web.get("/admin")["Location"] == "/admin/"


@pytest.mark.real_time
@pytest.mark.slow
def test_a_command_loads_no_page_of_the_console(world):
    loaded = world.command("status", PYTHONPROFILEIMPORTTIME="1").stderr.split()
    assert "guestgraph_apaleo.monitoring.status" in loaded
    assert "connections.admin" not in loaded
