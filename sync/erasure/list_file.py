"""A person's list as a CSV file. The engine's administrator and a restore work from it."""

import codecs
import csv
from collections.abc import Iterable
from enum import StrEnum
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from sync.erasure.find import Found, is_uuid
from sync.guest_ids.export import as_csv
from sync.mapping.records import ENTRY_NAMES
from sync.mapping.versions import BOOKING, RESERVATION, Key, Slot, instant

COLUMNS = (
    "whose",
    "sourceRecordId",
    "guestId",
    "connection",
    "objectType",
    "objectId",
    "role",
    "position",
    "version",
)
# A spreadsheet picks one of these by its language.
DELIMITERS = ",;\t"


class Whose(StrEnum):
    OWN = "OWN"
    ANOTHER_PERSON = "ANOTHER_PERSON"


class Row(NamedTuple):
    whose: Whose
    record: Found
    connection_name: str
    """Empty if it is not known which connection sent the record."""


class BadList(Exception):
    """Says what is wrong with the file. It quotes no cell, since the file could hold anything."""


def as_text(rows: Iterable[Row]) -> str:
    lines: list[list[object]] = [list(COLUMNS)]
    for whose, record, connection_name in rows:
        ids = [record.source_record_id, record.guest_id, connection_name]
        lines.append([whose, *ids, *record.key, *record.slot, record.version])
    return as_csv(lines)


def read(path: Path) -> list[Row]:
    text = read_text(path)
    first_line = text.lstrip().partition("\n")[0]
    reader = csv.reader(StringIO(text), delimiter=max(DELIMITERS, key=first_line.count))

    header: list[str] = []
    rows = []
    try:
        for line in reader:
            cells = [cell.strip().removeprefix("'") for cell in line]
            if not any(cells) or cells == header:
                continue
            if header:
                rows.append(read_row(header, cells))
            elif missing := [column for column in COLUMNS if column not in cells]:
                raise BadList(f"must name the list's columns, and lacks {', '.join(missing)}")
            else:
                header = cells
    except csv.Error:
        raise BadList("it is not a CSV file") from None
    except BadList as fault:
        raise BadList(f"line {reader.line_num} {fault}") from None

    if not rows:
        raise BadList("it lists no records")
    return rows


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as fault:
        raise BadList(fault.strerror) from None

    encoding = "utf-8"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    # Ids are ASCII, so only a column of someone's own notes can be in another encoding.
    text = content.decode(encoding, errors="replace")
    if "\0" in text:
        raise BadList("it is not a CSV file. Save it as CSV")
    return "\n".join(text.replace("\ufeff", "").splitlines())


def read_row(header: list[str], cells: list[str]) -> Row:
    values = dict(zip(header, cells, strict=False))
    if not values.keys() >= set(COLUMNS):
        raise BadList("has too few cells")

    record_id = values["sourceRecordId"].lower()
    has_position = values["role"] == "ADDITIONAL_GUEST"
    is_valid = {
        "whose": values["whose"] in list(Whose),
        "sourceRecordId": is_uuid(record_id) or (not record_id and bool(values["version"])),
        "objectType": values["objectType"] in (BOOKING, RESERVATION),
        "objectId": bool(values["objectId"]),
        "role": values["role"] in ENTRY_NAMES,
        "position": values["position"].isdecimal() or not has_position,
        "version": not values["version"] or bool(instant(values["version"])),
    }
    for column, is_right in is_valid.items():
        if not is_right:
            raise BadList(f"has a value under {column} that the connector did not write")

    slot = Slot(values["role"])
    if has_position:
        slot = Slot(values["role"], int(values["position"]))
    key = Key(values["objectType"], values["objectId"])
    record = Found(key, slot, record_id, values["guestId"].lower(), values["version"])
    return Row(Whose(values["whose"]), record, values["connection"])
