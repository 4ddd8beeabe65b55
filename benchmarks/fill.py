"""`fill WHAT FIRST LAST` adds the rows with those numbers by SQL, as no sync could in the time."""

import sys

import django
from django import db
from django.apps import apps

NUMBERS = (
    "with recursive numbers(n) as (select {} union all select n + 1 from numbers where n < {})"
)
# As long as a real one, and in no order.
GUEST_ID = "substr((1000000000 + n * cast(7919 as bigint) %% 1000003) || '{}', 3, 36)".format(
    "-0000-4000-8000-000000000000"
)


def insert(model_name, first, last, **expressions):
    """Each expression may use the row's number, `n`. The other columns take their defaults."""
    model = apps.get_model(model_name)
    fields = model._meta.concrete_fields
    rest = [f for f in fields if f.column not in expressions and not f.primary_key]
    defaults = [field.get_db_prep_save(field.get_default(), db.connection) for field in rest]
    columns = ", ".join(f'"{name}"' for name in [*expressions, *(f.column for f in rest)])
    values = ", ".join([*expressions.values(), *["%s"] * len(rest)])
    table, numbers = model._meta.db_table, NUMBERS.format(first, last)
    with db.connection.cursor() as cursor:
        cursor.execute(
            f"insert into {table} ({columns}) {numbers} select {values} from numbers", defaults
        )
        if db.connection.vendor == "postgresql":
            # As autovacuum would, in the months that these take to come.
            cursor.execute(f"vacuum analyze {table}")


def deliveries(first, last):
    """Spread over 40 connections. The first 50 are pending."""
    insert(
        "deliveries.Delivery",
        first,
        last,
        connection_id="'hotel-' || (n %% 40)",
        event_id="'event-' || n",
        event_type="'reservation/changed'",
        object_type="'reservation'",
        object_id="'R-' || (n / 3)",
        state="case when n <= 50 then 'PENDING' when n %% 11 = 0 then 'IGNORED' "
        "else 'PROCESSED' end",
        finished_at="case when n > 50 then current_timestamp end",
    )


def held_ids(first, last):
    """Of `lakeview`, four to a reservation."""
    reservation = {"object_type": "'reservation'", "object_id": "'R-' || n", "state": "'SUBMITTED'"}
    ours = {"connection_id": "'lakeview'"}
    insert("sync.ApaleoObject", (first + 3) // 4, last // 4, id="n", **ours, **reservation)
    slot = {"object_id": "(n + 3) / 4", "role": "'ADDITIONAL_GUEST'", "position": "n %% 4"}
    ids = {"guest_id": GUEST_ID, "source_record_id": GUEST_ID}
    insert("sync.HeldGuestId", first, last, **ours, **slot, **ids)


def changes(first, last):
    """Of `lakeview`. Their ids are their numbers, and those of one call have the same time."""
    insert(
        "sync.Change",
        first,
        last,
        id="n",
        connection_id="'lakeview'",
        object_type="'reservation'",
        object_id="'R-' || n",
        role="'PRIMARY_GUEST'",
        guest_id=GUEST_ID,
        status="'ACTIVE'",
        cause="'SUBMITTED'",
    )


if __name__ == "__main__":
    django.setup()
    if db.connection.vendor == "postgresql":
        # One such statement takes longer than the connector lets its own.
        db.connection.deadline = None
    what, first, last = sys.argv[1:]
    {"deliveries": deliveries, "held_ids": held_ids, "changes": changes}[what](
        int(first), int(last)
    )
