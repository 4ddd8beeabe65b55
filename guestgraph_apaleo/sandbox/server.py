"""What both stand-ins share: starting and stopping, a request log, and injected faults."""

import gzip
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import formatdate
from typing import Any, Self

from .clock import Clock
from .listener import Listener
from .messages import Part, Refusal, Request, Response

DROP = Response(None)


@dataclass(slots=True)
class Rule:
    path: re.Pattern[str]
    method: str | None
    times: int | None
    after: bool
    act: Callable[[Request], object]

    def take(self, request: Request) -> bool:
        if self.times == 0 or self.method not in (None, request.method):
            return False
        if not self.path.search(request.path):
            return False
        if self.times is not None:
            self.times -= 1
        return True


class Server:
    def __init__(self, port: int = 0) -> None:
        self.clock = Clock()
        self.requests: list[Request] = []
        self.keep_bodies = True
        self.latency = 0.0
        # Seconds by which the Date header is ahead of the clock that dates everything else.
        self.date_skew = 0.0
        self.secrets: set[str] = set()
        self._state = threading.Condition()
        self._stopped = threading.Event()
        self._hooks: list[Rule] = []
        self._faults: list[Rule] = []
        self._hangs: list[re.Pattern[str]] = []
        self._drips: dict[re.Pattern[str], Part] = {}
        self._down = False
        self._crashes: list[Exception] = []
        self._listener = Listener(self._answer, port)
        self.url = f"http://127.0.0.1:{self._listener.server_address[1]}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        """Raises what a callback raised, which would otherwise pass for an ordinary 500."""
        self._stopped.set()
        self.heal()
        self._listener.shutdown()
        self._listener.drop_connections()
        self._listener.server_close()
        if self._crashes and exception[0] is None:
            raise self._crashes[0]

    def handle(self, request: Request) -> Response:
        raise NotImplementedError

    def common_headers(self) -> dict[str, str]:
        return {"Date": formatdate(self.clock.time() + self.date_skew, usegmt=True)}

    def count(self, method: str | None = None, path_regex: str = "") -> int:
        path = re.compile(path_regex)
        count = 0
        for request in self.requests.copy():
            if method in (None, request.method) and path.search(request.path):
                count += 1
        return count

    def fail(
        self,
        path_regex: str = "",
        status: int | None = 503,
        body: Any = b"",
        headers: Mapping[str, str] | None = None,
        times: int | None = 1,
        method: str | None = None,
        after: bool = False,
    ) -> None:
        """Faults are used up in the order given. With `after`, the request takes effect first."""
        fault = Response(status, body, headers)
        with self._state:
            self._faults.append(Rule(re.compile(path_regex), method, times, after, lambda _: fault))

    def hang(self, path_regex: str = "") -> None:
        with self._state:
            self._hangs.append(re.compile(path_regex))

    def drip(self, path_regex: str = "", start: Part = "body") -> None:
        """Answers byte by byte, so that no single read ever times out."""
        with self._state:
            self._drips[re.compile(path_regex)] = start

    def flood(self, path_regex: str, mebibytes: int) -> None:
        """Answers with a body that is small on the wire, and this large once unpacked."""
        body = gzip.compress(b" " * (mebibytes * 2**20), compresslevel=1)
        self.fail(path_regex, 200, body, {"Content-Encoding": "gzip"}, times=None)

    def close_on_reuse(self) -> None:
        """Drops a kept-alive connection at its next request, as a proxy that timed it out does."""
        self._listener.closes_on_reuse = True

    def down(self) -> None:
        self._down = True
        self._listener.drop_connections()

    def heal(self) -> None:
        """Ends every fault, hang and outage. Callbacks stay."""
        with self._state:
            self._down = False
            self._listener.closes_on_reuse = False
            self._faults.clear()
            self._drips.clear()
            self._hangs.clear()
            self._state.notify_all()

    def on(
        self,
        path_regex: str,
        callback: Callable[[Request], object],
        times: int | None = None,
        after: bool = False,
        method: str | None = None,
    ) -> None:
        """Calls back outside every lock. A Response from the callback replaces the answer."""
        with self._state:
            self._hooks.append(Rule(re.compile(path_regex), method, times, after, callback))

    def _answer(self, request: Request) -> Response:
        self.requests.append(request)
        try:
            response = self._perform(request)
        except Exception as crash:
            self._crashes.append(crash)
            response = Response(500)

        request.status = response.status
        if not self.keep_bodies:
            request.body = b""
        headers = {**self.common_headers(), **(response.headers or {})}
        return Response(response.status, response.body, headers, self._drips_from(request))

    def _drips_from(self, request: Request) -> Part | None:
        for path, part in self._drips.copy().items():
            if path.search(request.path):
                return part
        return None

    def _is_hanging(self, request: Request) -> bool:
        return any(path.search(request.path) for path in self._hangs)

    def _perform(self, request: Request) -> Response:
        with self._state:
            while self._is_hanging(request):
                self._state.wait()
        if self._down or self._stopped.wait(self.latency):
            return DROP

        response = self._call_hooks(request, after=False) or self._fault(request, after=False)
        if response:
            return response
        try:
            response = self.handle(request)
        except Refusal as refusal:
            response = refusal.response

        return self._call_hooks(request, after=True) or self._fault(request, after=True) or response

    def _call_hooks(self, request: Request, after: bool) -> Response | None:
        with self._state:
            hooks = []
            for hook in self._hooks:
                if hook.after == after and hook.take(request):
                    hooks.append(hook)

        # Every hook runs, even after one has given an answer.
        results = [hook.act(request) for hook in hooks]
        for result in results:
            if isinstance(result, Response):
                return result
        return None

    def _fault(self, request: Request, after: bool) -> Response | None:
        with self._state:
            for fault in self._faults:
                if fault.after == after and fault.take(request):
                    response = fault.act(request)
                    assert isinstance(response, Response)
                    return response
        return None
