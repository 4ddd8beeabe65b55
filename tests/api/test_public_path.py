import pytest
import requests


@pytest.mark.parametrize("prefix", ["/hooks/apaleo", "/apaleo", "/h%C3%B4tel"])
def test_a_proxy_may_pass_the_public_path_on_or_take_it_off(world, endpoint, settings, prefix):
    settings.FORCE_SCRIPT_NAME = prefix

    for base in (endpoint + prefix, endpoint):
        assert requests.post(base + world.hotel.webhook_path, timeout=60).status_code == 200
