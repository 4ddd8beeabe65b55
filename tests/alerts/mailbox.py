"""A mail server on loopback, with STARTTLS and a login."""

import ssl
import subprocess
from base64 import b64decode
from collections import defaultdict
from contextlib import suppress
from email import message_from_bytes, policy
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

PASSWORD = "mail-password-71c3"


def make_certificate(folder):
    """For 127.0.0.1. The file holds the key too."""
    path = folder / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -"
    names = "-subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    made = subprocess.run(f"{command} {names}".split(), capture_output=True, check=True)
    path.write_bytes(made.stdout)
    return path


class MailServer(ThreadingTCPServer):
    """It refuses every address that begins with `dead`."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Session)
        self.port = self.server_address[1]
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate)
        self.titles = defaultdict(list)
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Session(StreamRequestHandler):
    def handle(self):
        self.say("220 mail")
        self.converse()

    def converse(self):
        recipients = []
        for line in self.rfile:
            verb, _, rest = line.decode().strip().partition(" ")
            match verb.upper():
                case "EHLO":
                    self.say("250-mail\r\n250-STARTTLS\r\n250 AUTH PLAIN")
                case "STARTTLS":
                    self.say("220 go on")
                    self.converse_in_tls()
                    return
                case "AUTH" if not b64decode(rest.split()[1]).decode().endswith(PASSWORD):
                    self.say("535 wrong password")
                case "AUTH":
                    self.say("235 welcome")
                case "RCPT" if "<dead" in rest:
                    self.say("550 no such mailbox")
                case "RCPT":
                    recipients.append(rest.partition("<")[2].partition("@")[0])
                    self.say("250 ok")
                case "DATA":
                    self.receive(recipients)
                    recipients = []
                case _:
                    self.say("250 ok")

    def converse_in_tls(self):
        self.rfile.close()
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.connection, server_side=True) as self.connection,
            self.connection.makefile("rb") as self.rfile,
        ):
            self.converse()

    def receive(self, recipients):
        self.say("354 go on")
        text = b"".join(iter(self.rfile.readline, b".\r\n"))
        subject = message_from_bytes(text, policy=policy.default)["Subject"]
        for recipient in recipients:
            self.server.titles[recipient].append(subject.partition(": ")[2])
        self.say("250 taken")

    def say(self, reply):
        self.connection.sendall(f"{reply}\r\n".encode())
