"""The Apaleo client of one connection."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from connections.addresses import segment
from connections.clients.errors import (
    Denied,
    NotFound,
    RemoteError,
    Side,
    Throttled,
    TimedOut,
    Unavailable,
)
from connections.clients.http import Answer, Host, RequestTime
from connections.clients.pace import Pace, pace_of
from connections.clients.retry import RetryPolicy
from connections.clients.token import shared_token
from connections.config import Config

PAGE_SIZE = 200
SMALLEST_PAGE = 25
MOST_PROPERTY_PAGES = 100
TIMEOUT = 30
Document = dict[str, Any]


@dataclass(frozen=True)
class Page:
    items: list[Document]
    count: int
    """The length of the whole list; 0 on a page past its end."""
    asked: RequestTime
    number: int
    size: int
    """Smaller than was asked for, if Apaleo cannot make so large a page in time."""


@dataclass(frozen=True)
class Apaleo:
    config: Config
    retry: RetryPolicy
    taken: dict[str, bool] | None = field(default_factory=dict)
    """For each known property, whether the connection syncs it. None if Apaleo lists none."""
    was_left_out: Collection[str] = ()
    countries: dict[str, str] = field(default_factory=dict)
    """Of each known property. Listing the properties fills it."""

    @property
    def api(self) -> Host:
        return self.host(settings.APALEO_API_URL)

    @property
    def pace(self) -> Pace:
        return pace_of(self.config.apaleo_client_id)

    def host(self, url: str) -> Host:
        return Host(Side.APALEO, url, TIMEOUT, self.retry.deadline)

    def without_retries(self) -> "Apaleo":
        return replace(self, retry=self.retry.without_retries())

    def account(self) -> str | None:
        """The account that the credentials belong to; None if the client may not ask."""
        doing = "asked for the account"
        try:
            match self.call(self.api, "GET", "/account/v1/accounts/current", doing).body:
                case {"code": str(code)}:
                    return code
        except Denied as error:
            if error.status == 403:
                return None
            raise
        raise self.api.garbled(doing)

    def properties(self) -> dict[str, bool] | None:
        """For every property, archived ones too, whether a connection that names none syncs it.

        None if Apaleo does not list them.
        """
        # An empty answer may be a hiccup, so ask twice.
        statuses = self.property_statuses() or self.property_statuses()
        if not statuses:
            return None

        # Beside a live property, one in Test holds training bookings.
        is_any_live = "Live" in statuses.values()
        taken = {}
        for property_id, status in statuses.items():
            taken[property_id] = status != "Test" or not is_any_live
        if self.taken is not None:
            self.taken.update(taken)
        return taken

    def property_statuses(self) -> dict[str, object]:
        """Empty unless Apaleo gives the whole list."""
        statuses: dict[str, object] = {}
        query = {"includeArchived": "true"}
        number = 1
        size = PAGE_SIZE
        while number < MOST_PROPERTY_PAGES:
            try:
                page = self.page("/inventory/v1/properties", query, number, size)
            except Unavailable:
                raise
            except RemoteError:
                break
            if not page.items:
                break

            for item in page.items:
                statuses[item["id"]] = item.get("status")
                match item:
                    case {"location": {"countryCode": str(country)}}:
                        self.countries[item["id"]] = country.upper()
            if len(statuses) >= page.count:
                return statuses
            number = page.number + 1
            size = page.size
        return {}

    def covers(self, property_id: str) -> bool:
        """Whether the connection syncs this property. Apaleo is asked about an unknown one."""
        if self.config.apaleo_property_ids or not property_id or self.taken is None:
            return self.config.covers(property_id)
        if property_id not in self.taken:
            self.properties()
        return self.taken.setdefault(property_id, property_id not in self.was_left_out)

    def left_out(self) -> list[str]:
        if self.config.apaleo_property_ids or not self.taken:
            return []
        return sorted(property_id for property_id, is_taken in self.taken.items() if not is_taken)

    def reservations(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        number: int = 1,
        size: int = PAGE_SIZE,
    ) -> Page:
        """By modification from `since`; or by id, when `until` closes the span."""
        sort = "id:asc" if until else "updated:asc"
        query = {"sort": sort, "expand": "booker"}
        if since:
            query |= {"dateFilter": "Modification", "from": whole_second(since)}
        if until:
            query["to"] = whole_second(until)
        return self.page("/booking/v1/reservations", query | self.property_filter(), number, size)

    def first_reservation(self) -> Page:
        """The cheapest way to learn the count and Apaleo's time."""
        return self.page("/booking/v1/reservations", self.property_filter(), 1, 1)

    def probe(self) -> None:
        """Raises unless Apaleo answers."""
        self.first_reservation()

    def bookings(self, number: int = 1, size: int = PAGE_SIZE) -> Page:
        return self.page("/booking/v1/bookings", {"expand": "reservations"}, number, size)

    def read(self, object_type: str, object_id: str) -> Answer:
        """One reservation or booking. The answer has no body if Apaleo no longer has it."""
        path = f"/booking/v1/{object_type}s/{segment(object_id)}"
        query = {"expand": "reservations" if object_type == "booking" else "booker"}
        doing = f"asked for a {object_type}"
        began = timezone.now()
        try:
            answer = self.call(self.api, "GET", path, doing, query=query)
        except NotFound:
            return Answer(None, began, timedelta())
        if not has_id(answer.body):
            raise self.api.garbled(doing)
        return answer

    def property_filter(self) -> dict[str, str]:
        listed = self.config.apaleo_property_ids
        return {"propertyIds": ",".join(listed)} if listed else {}

    def page(self, path: str, query: Mapping[str, object], number: int, size: int) -> Page:
        if size > SMALLEST_PAGE:
            try:
                return self.without_retries().one_page(path, query, number, size)
            except Unavailable as error:
                if error.status == 504 or type(error) is TimedOut:
                    # Ask for the first half of the same page.
                    return self.page(path, query, 2 * number - 1, size // 2)
                if not self.retry.for_faults:
                    raise
        return self.one_page(path, query, number, size)

    def one_page(self, path: str, query: Mapping[str, object], number: int, size: int) -> Page:
        name = path.rpartition("/")[2]
        doing = f"asked for a page of {name}"
        query = {"pageNumber": number, "pageSize": size, **query}
        answer = self.call(self.api, "GET", path, doing, query=query)
        if answer.body is None:
            return Page([], 0, answer.asked, number, size)
        if not isinstance(answer.body, dict):
            raise self.api.garbled(doing)

        count = answer.body.get("count")
        items = answer.body.get(name)
        if not isinstance(count, int) or not isinstance(items, list) or not all(map(has_id, items)):
            raise self.api.garbled(doing)
        return Page(items, count, answer.asked, number, size)

    def call(self, host: Host, method: str, path: str, doing: str, **content: Any) -> Answer:
        identity = self.host(settings.APALEO_IDENTITY_URL)
        token = shared_token(self.config.apaleo_client_id, self.config.apaleo_client_secret)

        def ask(bearer: str) -> Answer:
            self.pace.take_turn()
            headers = {"Authorization": f"Bearer {bearer}", "Content-Type": "application/json"}
            try:
                return host.ask(method, path, doing, headers=headers, **content)
            except Throttled:
                self.pace.slow_down()
                raise

        def authorised() -> Answer:
            bearer = token.get(identity)
            try:
                return ask(bearer)
            except Denied as error:
                if error.status != 401:
                    raise
            return ask(token.get(identity, refused=bearer))

        return self.retry.call(authorised)


def has_id(item: object) -> bool:
    return isinstance(item, dict) and isinstance(item.get("id"), str)


def whole_second(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
