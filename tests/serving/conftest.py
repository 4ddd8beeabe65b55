import pytest
from django.utils import timezone


@pytest.fixture(autouse=True)
def no_refresh_by_chance(request, settings, monkeypatch):
    if not request.node.get_closest_marker("real_time"):
        return
    settings.REFRESH_CRON = f"0 0 {(timezone.now().hour + 12) % 24} * * *"
    monkeypatch.setenv("REFRESH_CRON", settings.REFRESH_CRON)
