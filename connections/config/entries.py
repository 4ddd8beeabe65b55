"""One connection as the file gives it, credentials included. It lives in memory only."""

from hashlib import sha256
from typing import Annotated
from unicodedata import category

from django.conf import settings
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from connections.addresses import engine_url, is_segment

SEGMENT = "usable in a URL path: at most 200 characters, with no space and none of / \\ ? # %"
SHORTEST_SECRET = 16
LINE = "one line of text"


def one_line(text: str) -> str:
    if any(category(char) in ("Cc", "Cs", "Zl", "Zp") for char in text):
        raise ValueError(LINE)
    return text


def path_segment(text: str) -> str:
    if not is_segment(text) or len(text) > 200:
        raise ValueError(SEGMENT)
    return text


def each_once(ids: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ids))


def digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


Line = Annotated[str, AfterValidator(one_line)]
PropertyId = Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")]


class Config(BaseModel):
    """Each description completes the sentence "field must be ..."."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)

    tenant_label: Line = Field(description=LINE)
    engine_base_url: Annotated[str, AfterValidator(engine_url)] = Field(
        description="an http(s) URL with no login, query or fragment"
    )
    engine_api_key: str = Field(
        repr=False, pattern=r"^[!-~]([ -~]*[!-~])?$", description="one line of ASCII text"
    )
    apaleo_account: Line = Field(description=LINE)
    apaleo_client_id: Line = Field(repr=False, description=LINE)
    apaleo_client_secret: Line = Field(repr=False, description=LINE)
    apaleo_property_ids: Annotated[tuple[PropertyId, ...], AfterValidator(each_once)] = Field(
        description="a list of property ids such as [ZRH, GVA], or [] for all"
    )
    webhook_secret: Annotated[str, AfterValidator(path_segment)] = Field(
        repr=False,
        min_length=SHORTEST_SECRET,
        description=f"at least {SHORTEST_SECRET} characters, and {SEGMENT}",
    )
    read_token: str | None = Field(
        None,
        repr=False,
        min_length=SHORTEST_SECRET,
        pattern=r"^[!-~]+$",
        description=f"at least {SHORTEST_SECRET} ASCII characters, with no space",
    )
    send_comments: bool = Field(False, description="true or false")
    keep_review_threshold: bool = Field(False, description="true or false")

    @property
    def entry_hash(self) -> str:
        """Covers the source system too, since that decides where records go."""
        return digest(f"{self.model_dump_json()}\n{settings.ENGINE_SOURCE_SYSTEM}")

    def covers(self, property_id: str) -> bool:
        if not self.apaleo_property_ids:
            return True
        return property_id.upper() in [listed.upper() for listed in self.apaleo_property_ids]
