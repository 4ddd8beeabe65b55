from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from guestgraph_apaleo.sandbox import Engine, Response

CURRENT = "/account/v1/accounts/current"


def test_faults_are_used_up_in_order(apaleo, api):
    apaleo.throttle(retry_after=7)
    apaleo.fail("accounts", status=502, times=2)
    answers = [api.get(CURRENT) for _ in range(4)]
    assert [answer.status_code for answer in answers] == [429, 502, 502, 200]
    assert answers[0].headers["Retry-After"] == "7"


def test_an_answer_can_be_lost_after_the_work_is_done(engine, tenant, stand_in):
    engine.fail("/records", status=None, after=True)
    with pytest.raises(requests.ConnectionError):
        stand_in.ingest(stand_in.record("key"))
    assert list(tenant.records) == ["key"]


def test_an_outage_and_a_hang_last_until_healed(apaleo, api):
    apaleo.down()
    with pytest.raises(requests.ConnectionError):
        api.get(CURRENT)
    apaleo.heal()
    apaleo.hang("accounts")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.get, CURRENT)
        assert api.get("/inventory/v1/properties").status_code == 200
        assert not waiting.done()
        apaleo.heal()
        assert waiting.result().status_code == 200


def test_a_callback_can_replace_the_answer(apaleo, api):
    apaleo.on("accounts", lambda request: Response(200, {"code": "OTHER"}), times=1)
    assert [api.get(CURRENT).json()["code"] for _ in range(2)] == ["OTHER", "LAKE"]


def test_a_callback_that_raises_fails_the_test():
    engine = Engine()
    engine.on("", lambda request: 1 / 0)
    with pytest.raises(ZeroDivisionError), engine:
        requests.get(engine.url, timeout=60)


def test_the_rate_limit_refuses_the_excess(apaleo, api):
    apaleo.rate_limit = 0.001
    assert [api.get(CURRENT).status_code for _ in range(2)] == [200, 429]
