"""What the demo tells."""

import re

import pytest
import requests

from guestgraph_apaleo.sandbox import story
from tests.harness.processes import Process, eventually, free_port


def test_the_story_is_read_from_the_engine(world):
    stays = story.book(world.account)
    world.full_sync()
    told = story.Story(world.tenant, stays)
    assert told.lines()[-1].endswith("#1 Anna Lindauer (4) and #2 Jonas Lindauer (1).")

    world.tenant.merge(*told.stays_by_guest)

    assert story.Story(world.tenant, stays).lines()[-1].endswith("to #1 Anna Lindauer (5).")


@pytest.mark.slow
def test_the_live_demo_fits_a_screen_and_ends_on_a_login_that_opens_the_guest(tmp_path):
    port = free_port()
    demo = Process(["demo", "--port", str(port)], {"TMPDIR": tmp_path}, tmp_path / "stderr.log")
    try:
        eventually(lambda: "password" in demo.stdout or demo.returncode is not None, within=600)
        password = re.search(r"user demo, password (\S+)\n$", demo.stdout)[1]
        address = re.search(rf"http://127.0.0.1:{port}/\S+q=(\S+)", demo.stdout)
        [log_file] = tmp_path.glob("*/demo.log")
        eventually(lambda: "listening on" in log_file.read_text())

        with requests.Session() as browser:
            login = browser.get(address[0], timeout=60)
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', login.text)[1]
            form = {"username": "demo", "password": password, "csrfmiddlewaretoken": token}
            page = browser.post(login.url, form, timeout=60)
    finally:
        demo.stop()

    assert page.url.endswith(f"/lakeview/guests/{address[1]}/")
    assert (page.status_code, demo.returncode, demo.stderr) == (200, 0, "")
    assert f"{log_file}\n" in demo.stdout
    lines = demo.stdout.replace(str(tmp_path), "/tmp").splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
