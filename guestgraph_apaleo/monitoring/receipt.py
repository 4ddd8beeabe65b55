"""What became of one message, which Apprise itself gives only as true or false.

Its log and its exceptions quote the URL, so no text of theirs is kept: only the kind of failure.
"""

import re
import smtplib
import socket
import ssl
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import NotifyLogEntry

TIMED_OUT = "the server did not answer in time"
RECIPIENT_REFUSED = "a recipient was refused"
UNKNOWN = "the service did not take the message"
# The first that fits counts.
FAILURES: dict[type[BaseException], str] = {
    socket.gaierror: "the server's name was not found",
    ConnectionRefusedError: "the connection was refused",
    TimeoutError: TIMED_OUT,
    ssl.SSLCertVerificationError: "the server's TLS certificate is not trusted",
    ssl.SSLError: "the TLS connection could not be set up",
    smtplib.SMTPNotSupportedError: "the mail server does not offer TLS or a login on this port",
    smtplib.SMTPAuthenticationError: "the login was refused",
    smtplib.SMTPSenderRefused: "the sender's address was refused",
    smtplib.SMTPRecipientsRefused: RECIPIENT_REFUSED,
    smtplib.SMTPResponseException: "the mail server refused the message",
    OSError: "the connection failed",
}


@dataclass
class Receipt:
    reached_someone: bool = False
    failure: str = ""
    """Empty if every recipient got the message."""

    def note_delivery(self, key: object, per_message: bool = False) -> None:
        """Apprise's `mark_delivered`. With `per_message` it was only an extra, such as an icon."""
        if not per_message:
            self.reached_someone = True

    def note_log(self, entry: "NotifyLogEntry", service: object) -> None:
        """Apprise logs a failure while it handles the exception, so that is still at hand."""
        error = sys.exception()
        status = re.search(r"\berror=([1-5]\d\d)\b", entry.message)
        is_warning = entry.level == "WARNING"

        if is_warning and entry.message.startswith("SMTP recipient"):
            # Logged only if the mail went to its other addresses, as with `cc`.
            self.reached_someone = True
            self.failure = RECIPIENT_REFUSED
        elif is_warning and status:
            self.failure = f"the server answered with HTTP status {status[1]}"
        elif error:
            self.failure = kind_of(error) or self.failure


def kind_of(error: BaseException) -> str:
    """HTTP and mail libraries wrap the socket's error, so its causes are searched too."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__

    for kind, failure in FAILURES.items():
        if any(isinstance(link, kind) for link in chain):
            return failure
    return ""
