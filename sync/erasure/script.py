"""The SQL that deletes a person in the engine, which has no call for that."""

from collections.abc import Iterable
from uuid import UUID

from django.template.loader import render_to_string

from sync.erasure.find import Found


def as_text(own: Iterable[Found], others: Iterable[Found] = ()) -> str:
    return render_to_string("erase.sql", {"own": record_ids(own), "others": record_ids(others)})


def record_ids(records: Iterable[Found]) -> list[UUID]:
    """Parsed, so that nothing but an id can get into the SQL."""
    return sorted({UUID(record.source_record_id) for record in records if record.source_record_id})
