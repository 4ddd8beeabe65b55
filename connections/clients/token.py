"""Apaleo's access tokens."""

import time
from functools import cache
from threading import Lock
from urllib.parse import quote_plus

from connections.clients.http import Answer, Host


class Token:
    """One client's access token, shared by the threads of a process."""

    def __init__(self, client_id: str, client_secret: str) -> None:
        # OAuth has both form-encoded inside Basic.
        self.login = (quote_plus(client_id), quote_plus(client_secret))
        self.lock = Lock()
        self.value, self.good_until = "", 0.0

    def get(self, identity: Host, refused: str = "") -> str:
        with self.lock:
            if self.value == refused or time.monotonic() > self.good_until:
                doing, form = "asked for a token", {"grant_type": "client_credentials"}
                match identity.ask("POST", "/connect/token", doing, auth=self.login, data=form):
                    case Answer({"access_token": str(value), "expires_in": int(seconds)}):
                        self.value, self.good_until = value, time.monotonic() + seconds * 0.9
                    case _:
                        raise identity.garbled(doing)
            return self.value


shared_token = cache(Token)
