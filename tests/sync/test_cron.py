from datetime import UTC, date, datetime

import pytest

from sync.runs import cron


@pytest.mark.parametrize(
    ("line", "days"),
    [
        ("0 0 3 1-7 * MON", [date(2026, 2, 2), date(2026, 3, 2), date(2026, 4, 6)]),
        ("0 3 1-7 * MON", [date(2026, 1, 12), date(2026, 1, 19), date(2026, 1, 26)]),
        ("0 0 3 * * MON", [date(2026, 1, 12), date(2026, 1, 19), date(2026, 1, 26)]),
        ("0 0 3 ? * MON", [date(2026, 1, 12), date(2026, 1, 19), date(2026, 1, 26)]),
        ("0 0 3 * * *", [date(2026, 1, 8), date(2026, 1, 9), date(2026, 1, 10)]),
    ],
)
def test_six_fields_need_both_days_to_match_and_five_either(line, days):
    slots = cron.slots(line, datetime(2026, 1, 8, tzinfo=UTC))

    found = [slots.get_next(datetime) for _ in days]

    assert [(slot.date(), slot.hour) for slot in found] == [(day, 3) for day in days]
