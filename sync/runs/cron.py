"""Reads a cron line."""

from datetime import datetime

from croniter import croniter


def slots(line: str, around: datetime) -> croniter:
    """Five fields fire on either day field, as cron does. Six need both, as Spring does."""
    return croniter(line, around, day_or=len(line.split()) < 6, second_at_beginning=True)
