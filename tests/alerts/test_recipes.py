"""The manual's URLs, several recipients in one URL, and the kinds of failure."""

import re
import socket

import pytest

from guestgraph_apaleo.models import QueuedAlert
from guestgraph_apaleo.monitoring import channels, messages, outbox
from tests.alerts.mailbox import PASSWORD, MailServer, make_certificate
from tests.test_docs import DOCS


def url_in_the_manual(service):
    return re.search(rf"^\| {service} \|.*?`(.*?)`", (DOCS / "alerts.md").read_text(), re.M)[1]


def channel_at(url):
    return channels.Channel(1, url.partition(":")[0], url)


def failure_at(url):
    return channel_at(url).send(messages.trial("a test")).failure


def email_url(port, to="ops@example.com", password=PASSWORD):
    url = url_in_the_manual("Email")
    url = url.replace("PASSWORD@example.com", f"{password}@example.com:{port}")
    assert "smtp=smtp.example.com" in url
    return url.replace("smtp.example.com", "127.0.0.1").replace("ops@example.com", to)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("mail"))


@pytest.fixture
def mail(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    server = MailServer(certificate)
    yield server
    server.close()


@pytest.mark.parametrize(
    "to",
    [
        "dead@example.com,ops@example.com",
        "ops@example.com&cc=dead@example.com",
        "dead@example.com&bcc=ops@example.com",
    ],
)
def test_beside_a_dead_mailbox_the_other_gets_each_message_once(database, mail, log, to):
    channel = channel_at(email_url(mail.port, to))
    for title in ("failing", "recovered"):
        outbox.queue(messages.about([], "info", title, ["Text."]), [channel])

    while outbox.send_next(channel):
        pass

    assert mail.titles == {"ops": ["failing", "recovered"]}
    assert not QueuedAlert.objects.exists()
    assert "only some of its recipients: a recipient was refused" in log.text
    assert not re.search(f"example.com|{PASSWORD}", log.text)


def test_another_service_with_a_dead_target_is_not_sent_the_message_again(database, hook):
    hook.dead_target = "dead"
    channel = channel_at(f"ntfy://127.0.0.1:{hook.server_port}/dead/ops?mode=private&image=no")
    outbox.queue(messages.trial("a test"), [channel])

    outbox.send_next(channel)

    assert [message["topic"] for message in hook.taken] == ["ops"]
    assert not QueuedAlert.objects.exists()


def test_a_test_alert_fails_if_one_recipient_is_refused(database, mail, settings):
    settings.ALERT_URLS = email_url(mail.port, "dead@example.com,ops@example.com")

    [outcome] = channels.send_test("a test")

    assert outcome.failure == "a recipient was refused, but other recipients got the message"


def test_a_failed_email_says_what_kind_of_failure_it_was(mail, monkeypatch):
    assert failure_at(email_url(mail.port)) == ""
    assert failure_at(email_url(mail.port, password="wrong")) == "the login was refused"
    assert failure_at(email_url(mail.port, "dead@example.com")) == "a recipient was refused"

    monkeypatch.delenv("SSL_CERT_FILE")
    assert failure_at(email_url(mail.port)) == "the server's TLS certificate is not trusted"


@pytest.mark.parametrize("url_at", [email_url, "jsons://127.0.0.1:{}".format], ids=["mail", "hook"])
def test_a_server_that_cannot_be_reached_says_why(monkeypatch, url_at):
    monkeypatch.setattr(channels, "ANSWER_WITHIN", 0.1)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = url_at(server.getsockname()[1])
        assert failure_at(url) == "the connection was refused"

        server.listen()
        assert failure_at(url) == "the server did not answer in time"

    def find_no_name(*args, **kwargs):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", find_no_name)
    assert failure_at(url) == "the server's name was not found"


def test_the_time_limit_holds_for_email_unless_the_url_sets_one(monkeypatch):
    monkeypatch.setattr(channels, "ANSWER_WITHIN", 7)

    assert channel_at(email_url(1)).service().socket_connect_timeout == 7
    assert channel_at(email_url(1) + "&cto=15").service().socket_connect_timeout == 15
    assert channel_at("json://127.0.0.1:1?rto=4").service().request_timeout == (7, 4)


def test_the_whole_teams_address_is_read_as_a_workflow(settings):
    settings.ALERT_URLS = url_in_the_manual("Teams")

    [channel] = channels.configured()

    service = channel.service()
    assert service.host.lower() == "environment.environment.api.powerplatform.com"
    assert (service.workflow, service.signature) == ("WORKFLOW", "SIGNATURE")
    assert (service.power_automate, service.api_version) == (True, "1")
