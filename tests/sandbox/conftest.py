import os

import pytest

from benchmarks.engines import EngineApi
from guestgraph_apaleo.sandbox import Apaleo, Engine

from .callers import EngineCaller, sign_in


@pytest.fixture
def apaleo():
    with Apaleo() as server:
        yield server


@pytest.fixture
def account(apaleo):
    return apaleo.add_account("LAKE", properties=["ZRH", "GVA"])


@pytest.fixture
def api(apaleo, account):
    with sign_in(apaleo, account.add_client()) as caller:
        yield caller


@pytest.fixture
def engine():
    with Engine() as server:
        yield server


@pytest.fixture
def tenant(engine):
    return engine.add_tenant()


@pytest.fixture
def stand_in(engine, tenant):
    with EngineCaller(engine.url, tenant.key) as caller:
        yield caller


@pytest.fixture
def graph_api(engine, tenant):
    with EngineApi(engine.url, tenant.key) as api:
        yield api


@pytest.fixture
def any_engine(request):
    """The engine that TEST_ENGINE_URL and TEST_ENGINE_KEY name, or else the stand-in."""
    if url := os.environ.get("TEST_ENGINE_URL"):
        with EngineCaller(url, os.environ["TEST_ENGINE_KEY"]) as caller:
            yield caller
    else:
        yield request.getfixturevalue("stand_in")
