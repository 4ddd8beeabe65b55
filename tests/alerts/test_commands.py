"""`serve`, `test_alert` and `status --check`."""

import json
import signal
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from connections.pause import pause
from guestgraph_apaleo.models import Trouble
from tests.harness.processes import OPS_TOKEN, eventually, free_port


@pytest.mark.slow
@pytest.mark.real_time
def test_web_only_instances_tell_once_that_the_workers_are_silent(world, watch, hook):
    instances = [
        world.serve("--only", "web", SERVER_PORT=free_port(), CONNECTOR_ALERT_URLS=hook.url)
        for _ in range(2)
    ]
    eventually(Trouble.objects.exists)

    Trouble.objects.update(failing_since=timezone.now() - timedelta(minutes=5))
    eventually(lambda: hook.taken)
    assert [instance.stop().returncode for instance in instances] == [0, 0]

    watch.look()
    assert hook.titles == ["lakeview is FAILING"]
    assert "The workers are silent" in hook.taken[0]["message"]


@pytest.mark.slow
@pytest.mark.real_time
def test_serve_refuses_a_bad_url_by_its_position(world):
    done = world.command(
        "serve",
        SERVER_PORT=world.port,
        CONNECTOR_PUBLIC_URL=f"http://127.0.0.1:{world.port}",
        CONNECTOR_OPS_TOKEN=OPS_TOKEN,
        CONNECTOR_ALERT_URLS="json://127.0.0.1:1 slack://s3cr3t",
    )

    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert line.endswith("at position 2.")
    assert "s3cr3t" not in line


@pytest.mark.slow
@pytest.mark.real_time
def test_the_command_names_the_channel_that_failed(world, hooks, tmp_path):
    hooks[0].status = 500
    (tmp_path / "urls").write_text("".join(f"{hook.url}\n" for hook in hooks))

    done = world.command("test_alert", CONNECTOR_ALERT_URLS_FILE=tmp_path / "urls")

    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "Channel 1 (json): failed: the server answered with HTTP status 500",
        "Channel 2 (json): worked",
    ]


def test_the_command_succeeds_only_with_channels_that_work(hooks, settings):
    call_command("test_alert", stdout=StringIO())

    settings.ALERT_URLS = ""
    with pytest.raises(CommandError, match="Set CONNECTOR_ALERT_URLS"):
        call_command("test_alert")


@pytest.mark.slow
@pytest.mark.real_time
def test_status_check_exits_1_while_a_connection_is_failing_without_loading_apprise(world, hook):
    variables = {"CONNECTOR_ALERT_URLS": hook.url, "PYTHONPROFILEIMPORTTIME": 1}

    done = world.command("status", "--check", "--json", **variables)

    assert done.returncode == 1
    assert json.loads(done.stdout)["connections"][0]["health"]["state"] == "FAILING"
    assert "FAILING: lakeview." in done.stderr
    assert "apprise" not in done.stderr


def test_status_succeeds_without_check_or_with_only_a_warning(world):
    call_command("status", stdout=StringIO())

    pause("lakeview", "a test")
    call_command("status", "--check", stdout=StringIO())


@pytest.mark.slow
@pytest.mark.real_time
def test_a_reloaded_hotel_is_watched_and_linked_under_the_public_path(world, hook):
    public = "http://connector.example/apaleo"
    served = world.serve(
        "--only", "web", CONNECTOR_PUBLIC_URL=public, CONNECTOR_ALERT_URLS=hook.url
    )
    eventually(Trouble.objects.exists)
    pause("lakeview", "a test")

    world.connect("alpine")
    served.popen.send_signal(signal.SIGHUP)
    alpine = Trouble.objects.filter(name="alpine")
    eventually(lambda: alpine.update(failing_since=timezone.now() - timedelta(minutes=5)))

    [message] = eventually(lambda: hook.taken)
    assert message["message"].endswith(f"{public}/admin/connections/connection/alpine/change/")
