"""The environment variables: their defaults, and what a valid value of each looks like."""

import re
from datetime import UTC, datetime, timedelta
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_state_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from connections.addresses import base_url, host_url
from connections.config import SHORTEST_SECRET, credentials
from sync.runs.cron import slots

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
DURATION = "a duration between 1s and 3650d, such as 90s, 15m, 1h, 2d or PT15M"
HOST_URL = "an http(s) URL without a path"
WITH_FILE_FORM = (
    "connector_ops_token",
    "connector_alert_urls",
    "database_password",
    "django_secret_key",
)
EVENT_TYPES = (
    "reservation/created,reservation/changed,reservation/amended,"
    "reservation/picked-up-from-block,reservation/checked-in,booking/created,booking/changed,"
    "reservation/canceled,reservation/set-to-no-show,reservation/checked-out,booking/deleted"
)


def duration(text: str | timedelta) -> str | timedelta:
    """Read the short form. The ISO form is passed on to pydantic."""
    if isinstance(text, timedelta):
        return text

    short_form = re.fullmatch(r"(\d{1,9})([smhd])", text.strip().lower())
    if short_form:
        amount, unit = short_form.groups()
        return timedelta(**{UNITS[unit]: int(amount)})

    iso_form = text.strip().upper()
    if not iso_form.startswith("P"):
        raise ValueError
    return iso_form


def cron(text: str) -> str:
    if len(text.split()) > 6:
        raise ValueError
    slots(text, datetime.now(UTC)).get_next(datetime)
    return text


def zone(name: object) -> str:
    """C libraries also take a leading colon."""
    return str(name).removeprefix(":")


def listed(text: str) -> list[str]:
    """The items of a comma-separated list, in lower case and each once."""
    items = [part.strip() for part in text.lower().split(",")]
    return list(dict.fromkeys(filter(None, items)))


Span = Annotated[timedelta, BeforeValidator(duration), Field(le=timedelta(days=3650))]
Duration = Annotated[Span, Field(ge=timedelta(seconds=1))]
Place = Annotated[Path, BeforeValidator(expanduser)]
HostUrl = Annotated[str, AfterValidator(host_url)]
Token = Annotated[SecretStr, BeforeValidator(lambda text: text.strip())]
Workers = Annotated[int, Field(ge=1, le=100, description="a number from 1 to 100")]
EventType = Annotated[str, Field(pattern=r"^(reservation|booking)/([a-z-]+|\*)$")]


class Environment(BaseSettings):
    """Each description completes the sentence "NAME must be ..."."""

    model_config = SettingsConfigDict(env_ignore_empty=True)

    connector_connections_file: Place | None = None
    connector_public_url: Annotated[str, AfterValidator(base_url)] | None = Field(
        None, description="an http(s) URL with no login, query or fragment"
    )
    connector_ops_token: Token | None = Field(
        None, min_length=SHORTEST_SECRET, description=f"at least {SHORTEST_SECRET} characters"
    )
    connector_ops_token_file: str | None = None
    connector_alert_urls: SecretStr | None = None
    connector_alert_urls_file: str | None = None
    connector_data_dir: Place = Field(default_factory=lambda: user_state_path("guestgraph-apaleo"))
    django_secret_key: SecretStr | None = None
    django_secret_key_file: str | None = None
    server_address: str = Field(
        "127.0.0.1", pattern=r"^[\w.:-]+$", description="an IP address or a host name"
    )
    server_port: int = Field(8081, ge=1, le=65535, description="a port from 1 to 65535")
    max_request_bytes: int = Field(1048576, gt=0, description="a number of bytes above 0")

    delivery_workers: Workers = 8
    retry_workers: Workers = 4
    sync_workers: Workers = 6

    database_url: SecretStr | None = None
    database_username: str | None = None
    database_password: SecretStr | None = None
    database_password_file: str | None = None
    database_schema: str = Field(
        "apaleo_connector",
        pattern=r"^[a-z_][a-z0-9_]{0,62}$",
        description="a name of lower-case letters, digits and underscores",
    )

    apaleo_identity_url: HostUrl = Field("https://identity.apaleo.com", description=HOST_URL)
    apaleo_api_url: HostUrl = Field("https://api.apaleo.com", description=HOST_URL)
    apaleo_webhook_url: HostUrl = Field("https://webhook.apaleo.com", description=HOST_URL)
    apaleo_event_types: Annotated[list[EventType], NoDecode, BeforeValidator(listed)] = Field(
        listed(EVENT_TYPES),
        validate_default=False,
        min_length=1,
        description="a comma-separated list such as reservation/changed,booking/changed",
    )
    engine_source_system: str = Field(
        "apaleo",
        pattern=r"^[a-z0-9][a-z0-9-]*$",
        description="a code of lower-case letters, digits and hyphens",
    )

    reconcile_interval: Duration = Field(timedelta(minutes=15), description=DURATION)
    reconcile_overlap: Span = Field(timedelta(hours=1), description=DURATION.replace("1s", "0s"))
    resync_after_gap: Duration = Field(timedelta(hours=24), description=DURATION)
    full_sync_interval: Duration = Field(timedelta(days=7), description=DURATION)
    retention: Duration = Field(timedelta(days=30), description=DURATION)
    activity_retention: Duration = Field(timedelta(days=730), description=DURATION)
    refresh_cron: Annotated[str, AfterValidator(cron)] = Field(
        "0 0 3 * * *", description="a cron line of five fields, or six with seconds first"
    )
    sync_on_boot: bool = Field(True, description="true or false")
    tz: Annotated[ZoneInfo, BeforeValidator(zone)] = Field(
        ZoneInfo("UTC"), description="a time zone such as Europe/Zurich"
    )

    @model_validator(mode="before")
    @classmethod
    def read_files(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Comes first, so that a value from a file is checked like any other."""
        for name in WITH_FILE_FORM:
            path = given.get(f"{name}_file")
            if not path:
                continue

            variable = name.upper()
            if given.get(name):
                raise ImproperlyConfigured(f"Set {variable} or {variable}_FILE, not both.")
            try:
                given[name] = credentials.from_file(path)
            except credentials.Unusable as fault:
                raise ImproperlyConfigured(f"{variable}_FILE {fault}.") from None
        return given

    @classmethod
    def read(cls) -> Self:
        """Raise one line for each bad variable. No line quotes the value: it may be a secret."""
        try:
            return cls()
        except ValidationError as faults:
            names = dict.fromkeys(str(fault["loc"][0]) for fault in faults.errors())
            lines = [f"{one.upper()} must be {cls.model_fields[one].description}." for one in names]
            raise ImproperlyConfigured("\n".join(lines)) from None
