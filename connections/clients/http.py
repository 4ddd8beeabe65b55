"""One HTTP exchange: it has a deadline, follows no redirect, and fails as a typed error."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests
from django.utils import timezone
from requests.structures import CaseInsensitiveDict

from connections.clients.errors import (
    Denied,
    Dropped,
    NotFound,
    OutOfTime,
    RemoteError,
    Side,
    Throttled,
    TimedOut,
    Unavailable,
)
from connections.clients.transport import Adapter, adapter, encoded_url, network

CONNECT_TIMEOUT = 5
LARGEST_ANSWER = 64 * 2**20
ACCEPT = {"Accept": "application/json", "Accept-Encoding": "gzip"}
ERRORS = {
    401: Denied,
    403: Denied,
    404: NotFound,
    408: Unavailable,
    429: Throttled,
    499: Unavailable,
}
# The only parts of an error's body that are kept. The rest can repeat whole guests.
SAFE_CODE = re.compile(
    rb'"(invalid_client|unauthorized_client|HealthcheckFailed|EnabledForAnotherEndpoint'
    rb'|InvalidPropertyId)"'
)


@dataclass(frozen=True)
class RequestTime:
    """When a request began, by our clock and, at the latest, by the other side's."""

    ours: datetime
    theirs: datetime


@dataclass(frozen=True)
class Answer:
    body: Any
    """None for an answer that has no content."""
    began: datetime
    took: timedelta
    date_header: str = ""

    @property
    def asked(self) -> RequestTime:
        try:
            answered_at = parsedate_to_datetime(self.date_header).astimezone()
        except ValueError:
            return RequestTime(self.began, self.began)
        return RequestTime(self.began, answered_at - self.took)


@dataclass(frozen=True)
class Host:
    side: Side
    url: str
    timeout: float
    """Seconds for one request."""
    deadline: float = math.inf
    """By the monotonic clock."""

    def ask(
        self,
        method: str,
        path: str,
        doing: str,
        *,
        headers: Mapping[str, str],
        query: Mapping[str, object] | None = None,
        body: bytes | None = None,
        repeatable: bool = True,
    ) -> Answer:
        """`doing` names the call in errors, in place of a URL that might hold a secret."""
        if self.side == Side.ENGINE:
            doing += f" at {urlsplit(self.url).netloc}"

        # Filled in directly: `Request.prepare` would add a third to the cost of each lookup.
        request = requests.PreparedRequest()
        request.method = method
        request.url = encoded_url(self.url) + path
        if query:
            request.url += "?" + urlencode(query, errors="replace")
        request.headers = CaseInsensitiveDict({**ACCEPT, **headers})
        request.body = body
        request.prepare_content_length(body)

        began = timezone.now()
        stopwatch = time.monotonic()
        response, text = self.send(request, doing, repeatable)
        took = timedelta(seconds=time.monotonic() - stopwatch)
        if response.status_code >= 300:
            raise self.refusal(response, text, doing)

        is_empty = response.status_code == 204 or (method != "GET" and not text)
        try:
            content = None if is_empty else json.loads(text)
        except (ValueError, RecursionError):
            raise self.garbled(doing) from None
        return Answer(content, began, took, response.headers.get("Date", ""))

    def send(
        self, request: requests.PreparedRequest, doing: str, repeatable: bool
    ) -> tuple[requests.Response, bytes]:
        """The other side may close any kept-alive socket on reuse, so the last try has its own."""
        if repeatable:
            with suppress(Dropped):
                return self.exchange(adapter(self.url), request, doing)
        with closing(Adapter()) as unshared:
            return self.exchange(unshared, request, doing)

    def exchange(
        self, sockets: Adapter, request: requests.PreparedRequest, doing: str
    ) -> tuple[requests.Response, bytes]:
        limit = min(self.timeout, self.deadline - time.monotonic())
        ends, text = time.monotonic() + limit, bytearray()
        try:
            if limit <= 0:
                raise requests.Timeout
            timeout = (min(CONNECT_TIMEOUT, limit), limit)
            with sockets.send(request, timeout=timeout, **network(self.url)) as response:
                for part in response.iter_content(2**18):
                    text += part
                    if len(text) > LARGEST_ANSWER:
                        raise Unavailable(self.side, f"gave an answer of over 64 MiB when {doing}")
        except requests.RequestException as fault:
            if time.monotonic() >= self.deadline:
                raise OutOfTime(self.side, f"was slow to answer when {doing}") from None
            if time.monotonic() >= ends or isinstance(fault, requests.Timeout):
                raise TimedOut(self.side, f"did not answer in time when {doing}") from None
            kind = type(fault).__name__
            raise Dropped(self.side, f"did not answer when {doing} ({kind})") from None
        except OSError:
            raise RemoteError(self.side, "cannot be called: check REQUESTS_CA_BUNDLE") from None
        return response, bytes(text)

    def garbled(self, doing: str) -> Unavailable:
        return Unavailable(self.side, f"gave an answer that cannot be read when {doing}")

    def refusal(self, response: requests.Response, text: bytes, doing: str) -> RemoteError:
        status = response.status_code
        found = SAFE_CODE.search(text)
        code = found[1].decode() if found else ""
        tracking_id = re.sub(r"[^\w:.|-]", "", response.headers.get("Apaleo-Tracking-Id", ""))[:80]
        what = f"answered {f'{status} {code}'.strip()} when {doing}"
        if tracking_id:
            what += f" (tracking id {tracking_id})"
        kind = ERRORS.get(status, Unavailable if status >= 500 else RemoteError)
        if kind is Denied or code.endswith("_client"):
            wrong = "the client's permissions" if status == 403 else "the client's id and secret"
            wrong = "engineApiKey" if self.side == Side.ENGINE else wrong
            kind, what = Denied, f"{what}; check {wrong}"
        error = kind(self.side, what, status=status, code=code, tracking_id=tracking_id)
        if isinstance(error, NotFound):
            error.is_problem = "problem+json" in response.headers.get("Content-Type", "")
        if isinstance(error, Throttled):
            wait = response.headers.get("Retry-After", "")
            error.retry_after = min(int(wait), 3600) if re.fullmatch(r"[0-9]{1,6}", wait) else None
        return error
