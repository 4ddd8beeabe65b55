"""Apaleo's access tokens."""

import time
from base64 import b64encode
from functools import cache
from threading import Lock
from urllib.parse import quote_plus

from connections.clients.http import Host


class Token:
    """One client's access token, shared by the threads of a process."""

    def __init__(self, client_id: str, client_secret: str) -> None:
        # OAuth has both form-encoded inside Basic.
        login = f"{quote_plus(client_id)}:{quote_plus(client_secret)}"
        self.headers = {
            "Authorization": f"Basic {b64encode(login.encode()).decode()}",
            "Content-Type": "application/x-www-form-urlencoded",
        }
        self.lock = Lock()
        self.value = ""
        self.good_until = 0.0

    def get(self, identity: Host, refused: str = "") -> str:
        with self.lock:
            if self.value == refused or time.monotonic() > self.good_until:
                self.renew(identity)
            return self.value

    def renew(self, identity: Host) -> None:
        doing = "asked for a token"
        form = b"grant_type=client_credentials"
        answer = identity.ask("POST", "/connect/token", doing, headers=self.headers, body=form)
        match answer.body:
            case {"access_token": str(value), "expires_in": int(seconds)} if is_token(value):
                self.value = value
                self.good_until = time.monotonic() + seconds * 0.9
            case _:
                raise identity.garbled(doing)


def is_token(text: str) -> bool:
    """Whether it can stand in a header."""
    return text.isascii() and text.isprintable()


shared_token = cache(Token)
