"""The stand-in for Apaleo: its identity, API and webhook hosts on one port."""

import base64
import secrets
import threading
import time
import uuid
from collections.abc import Iterable
from typing import Self
from urllib.parse import parse_qs, unquote, unquote_plus

from ..messages import Refusal, Request, Response
from ..server import Server
from . import subscriptions
from .account import Account
from .clients import Client
from .population import Population
from .reads import LARGEST_PAGE, Reads

TOO_FAST = b"Too many calls; wait and try again."


class Apaleo(Server):
    def __init__(self, port: int = 0) -> None:
        super().__init__(port)
        self.accounts: dict[str, Account] = {}
        self.rate_limit: float | None = None
        self.page_cap = LARGEST_PAGE
        # A larger page takes Apaleo so long that its gateway answers 504.
        self.largest_timely_page = LARGEST_PAGE
        self.token_lifetime = 3600
        self.auto_deliver = False
        self._population = Population()
        self.person_values = self._population.person_values
        self.card_values = self._population.card_values
        self._tokens: dict[str, tuple[Client, float]] = {}
        self._news = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_delivering, daemon=True).start()
        return super().__enter__()

    def add_account(
        self, code: str = "LAKE", properties: Iterable[str] = ("ZRH", "GVA")
    ) -> Account:
        account = Account(code, self.clock, self._news, self._population, self.secrets)
        for property_id in properties:
            account.add_property(property_id)
        self.accounts[code] = account
        return account

    def throttle(self, times: int | None = 1, retry_after: object = 1) -> None:
        """Answers the next calls with 429. Token requests go to another host, and pass."""
        headers = {"X-Rate-Limit-Limit": "10m"}
        if retry_after is not None:
            headers["Retry-After"] = str(retry_after)
        self.fail(r"^(?!/connect/)", 429, TOO_FAST, headers, times)

    def expire_tokens(self) -> None:
        self._tokens.clear()

    def common_headers(self) -> dict[str, str]:
        return super().common_headers() | {"Apaleo-Tracking-Id": str(uuid.uuid4())}

    def handle(self, request: Request) -> Response:
        if (request.method, request.path) == ("POST", "/connect/token"):
            return self._issue_token(request)
        client = self._admit(request)

        size = request.query.get("pageSize", "")
        if size.isdecimal() and self.largest_timely_page < int(size) <= LARGEST_PAGE:
            raise Refusal(504, b"<html>Gateway Timeout</html>")

        account = self.accounts[client.account_code]
        reads = Reads(account, client, request.query, self.page_cap)
        match request.method, *map(unquote, request.path.split("/")[1:]):
            case "GET", "account", "v1", "accounts", "current":
                return reads.current_account()
            case "GET", "inventory", "v1", "properties":
                return reads.properties()
            case "GET", "booking", "v1", "reservations":
                return reads.reservations()
            case "GET", "booking", "v1", "reservations", id:
                return reads.reservation(id)
            case "GET", "booking", "v1", "bookings":
                return reads.bookings()
            case "GET", "booking", "v1", "bookings", id:
                return reads.booking(id)
            case _, "v1", "subscriptions":
                client.require("subscriptions")
                return subscriptions.answer_collection(account, request)
            case _, "v1", "subscriptions", id:
                client.require("subscriptions")
                return subscriptions.answer_single(account, request, id)
        raise Refusal(404)

    def _issue_token(self, request: Request) -> Response:
        client = self._identify(request.headers.get("Authorization", ""))
        form = parse_qs(request.body.decode(errors="replace"))
        if form.get("grant_type") != ["client_credentials"]:
            raise Refusal(400, {"error": "unsupported_grant_type"})
        if "scope" in form:
            raise Refusal(400, {"error": "invalid_scope"})

        token = f"token-{secrets.token_hex(24)}"
        self.secrets.add(token)
        self._tokens[token] = client, self.clock.time() + self.token_lifetime
        grant = {"access_token": token, "expires_in": self.token_lifetime, "token_type": "Bearer"}
        return Response(200, grant)

    def _identify(self, authorization: str) -> Client:
        try:
            pair = base64.b64decode(authorization.removeprefix("Basic "), validate=True).decode()
        except ValueError:
            pair = ""

        # OAuth form-encodes the id and the secret, so a bare + reads as a space.
        id, _, secret = map(unquote_plus, pair.partition(":"))
        for account in list(self.accounts.values()):
            client = account.clients.get(id)
            if client and client.secret == secret:
                return client
        raise Refusal(400, {"error": "invalid_client"})

    def _admit(self, request: Request) -> Client:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        client, expiry = self._tokens.get(token, (None, 0.0))
        if scheme != "Bearer" or client is None or expiry <= self.clock.time():
            raise Refusal(401)
        with self._state:
            if self.rate_limit and not client.within(self.rate_limit, time.monotonic()):
                raise Refusal(429, TOO_FAST, {"Retry-After": "1", "X-Rate-Limit-Limit": "1s"})
        return client

    def _keep_delivering(self) -> None:
        while not self._stopped.is_set():
            self._news.clear()
            if self.auto_deliver:
                for account in list(self.accounts.values()):
                    account.deliver(only_due=True)
            self._news.wait(0.2)
