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
LONGEST_RETRY_AFTER = 3600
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
            doing += f" [{urlsplit(self.url).netloc}]"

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
        """A kept-alive socket may turn out to be closed, so the last try uses a new one."""
        if repeatable:
            with suppress(Dropped):
                return self.exchange(adapter(self.url), request, doing)
        with closing(Adapter()) as unshared:
            return self.exchange(unshared, request, doing)

    def exchange(
        self, sockets: Adapter, request: requests.PreparedRequest, doing: str
    ) -> tuple[requests.Response, bytes]:
        limit = min(self.timeout, self.deadline - time.monotonic())
        ends = time.monotonic() + limit
        text = bytearray()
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
        known_code = SAFE_CODE.search(text)
        code = known_code[1].decode() if known_code else ""
        tracking_id = response.headers.get("Apaleo-Tracking-Id", "")
        tracking_id = re.sub(r"[^\w:.|-]", "", tracking_id)[:80]

        answer = f"{status} {code}".strip()
        message = f"answered {answer} when {doing}"
        if tracking_id:
            message += f" (tracking id {tracking_id})"

        kind = Unavailable if status >= 500 else ERRORS.get(status, RemoteError)
        if code in ("invalid_client", "unauthorized_client"):
            kind = Denied
        # The engine gives each refusal of its own as problem details.
        is_from_a_proxy = "problem+json" not in response.headers.get("Content-Type", "")

        if kind is Denied and self.side == Side.ENGINE:
            message += "; check engineApiKey"
        elif kind is Denied and status == 403:
            message += "; check the client's permissions"
        elif kind is Denied:
            message += "; check the client's id and secret"
        elif kind is NotFound and self.side == Side.ENGINE and is_from_a_proxy:
            kind = Unavailable
            message += "; either its proxy cannot reach it, or engineBaseUrl is wrong"

        error = kind(self.side, message, status=status, code=code, tracking_id=tracking_id)
        seconds = response.headers.get("Retry-After", "")
        if isinstance(error, Throttled) and re.fullmatch(r"[0-9]{1,6}", seconds):
            error.retry_after = min(int(seconds), LONGEST_RETRY_AFTER)
        return error
