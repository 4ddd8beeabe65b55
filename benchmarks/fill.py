"""Adds deliveries number FIRST to LAST, spread over 40 connections. The first 50 are pending."""

import sys

import django
from django import db
from django.utils import timezone

INSERT = """
    insert into deliveries_delivery (
        connection_id, event_id, event_type, object_type, object_id, property_id, received_at,
        state, reason, attempts, next_attempt_at, finished_at, dismissed_by, dismissal_reason
    )
    with recursive numbers(n) as (select %s + 0 union all select n + 1 from numbers where n < %s)
    select
        'hotel-' || (n %% 40), 'event-' || n, 'reservation/changed', 'reservation', 'R-' || (n / 3),
        'ZRH', %s,
        case when n <= 50 then 'PENDING' when n %% 11 = 0 then 'IGNORED' else 'PROCESSED' end,
        case when n <= 50 then 'The engine refused it (internal-error)' else '' end,
        case when n <= 50 then 1 else 0 end,
        case when n <= 50 then %s end, case when n > 50 then %s end, '', ''
    from numbers
"""

if __name__ == "__main__":
    django.setup()
    now = timezone.now()
    with db.connection.cursor() as cursor:
        cursor.execute(INSERT, [*map(int, sys.argv[1:]), now, now, now])
        if db.connection.vendor == "postgresql":
            # As autovacuum would, in the month that these take to come.
            cursor.execute("vacuum analyze deliveries_delivery")
