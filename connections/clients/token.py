"""Apaleo's access tokens."""

import time
from base64 import b64encode
from functools import cache
from threading import Lock
from urllib.parse import quote_plus

from connections.clients.errors import Denied, Side, Unavailable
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
        try:
            answer = identity.ask("POST", "/connect/token", doing, headers=self.headers, body=form)
        except Denied as error:
            # A token takes no permission, and Apaleo names a wrong client by a code.
            if error.status == 403 and not error.code:
                what = f"answered 403 when {doing}; a proxy or firewall may be in the way"
                raise Unavailable(Side.APALEO, what) from None
            raise

        match answer.body:
            # It has to be fit for a header.
            case {"access_token": str(value), "expires_in": int(seconds)} if (
                value.isascii() and value.isprintable()
            ):
                self.value = value
                self.good_until = time.monotonic() + seconds * 0.9
            case _:
                raise identity.garbled(doing)


shared_token = cache(Token)
