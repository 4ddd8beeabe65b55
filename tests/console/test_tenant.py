import pytest

from guestgraph_apaleo.models import Action
from sync.models import HeldGuestId, Run, TenantState
from sync.runs import lifecycle
from tests.console.conftest import ACTIVITY, LAKEVIEW, object_page, press

REFILL = {"action": "refill", "confirmed": "yes", "name": "lakeview"}
BANNER = "This connection has stopped"


@pytest.fixture
def stay(world):
    stay = world.account.add_reservation(primaryGuest=world.account.person())
    world.later()
    world.full_sync()
    return stay


def test_a_stopped_connection_is_refilled_after_a_confirmation(world, operator, stay):
    assert BANNER not in operator.get(LAKEVIEW).text
    world.tenant.empty()
    world.reconcile()
    assert BANNER in operator.get(LAKEVIEW).text

    asked = press(operator, LAKEVIEW, action="refill")
    assert f"drops its {HeldGuestId.objects.count()} guest id" in asked
    assert "cannot be undone" in asked
    assert "That is not its name" in press(operator, LAKEVIEW, **REFILL | {"name": "alpine"})
    assert world.held(stay)

    assert "You started the refill" in press(operator, LAKEVIEW, **REFILL)
    assert "Started a refill" in operator.get(ACTIVITY).text
    lifecycle.advance(Run.objects.open().get(started_by="on-call"))
    world.assert_converged()
    assert BANNER not in operator.get(LAKEVIEW).text


def test_a_refill_drops_nothing_while_the_engine_is_down(world, operator, stay):
    world.engine.fail(times=None)
    assert "Nothing was changed. The engine" in press(operator, LAKEVIEW, **REFILL)
    assert world.held(stay)
    assert Action.objects.get().change_message.startswith("Could not refill")


def test_another_tenant_is_told_and_gets_nothing(world, operator, stay):
    other = world.engine.add_tenant()
    world.change("lakeview", engineApiKey=other.key)
    for action, lead in (("fetch", "fetched"), ("compare", "compared")):
        told = press(operator, object_page(stay), action=action)
        assert f"{lead}. The connection has stopped: the tenant holds none" in told
    assert not other.records


@pytest.mark.parametrize("action", ["compare", "fetch", "remove", "restore", "refill"])
@pytest.mark.parametrize("fault", ["account", "outdated"])
def test_a_wrong_account_or_old_process_is_told(world, operator, stay, settings, action, fault):
    settings.PUBLIC_URL = "https://connector.example"
    if fault == "account":
        world.change("lakeview", apaleoAccount="OTHER")
        cause = ". Apaleo says the credentials belong to the account"
    else:
        TenantState.objects.update(bindings=["of a newer file"])
        world.connection().store(entry_hash="of a newer file")
        cause = ". The connection has moved on to another entry"
    url = object_page(stay) if action in ("compare", "fetch") else LAKEVIEW
    answer = operator.post(url, REFILL | {"action": action}, follow=True)
    [message] = answer.context["messages"]
    assert (message.level_tag, cause in str(message)) == ("error", True)
    assert world.held(stay)


def test_a_connections_page_names_the_properties_left_out(world, viewer):
    world.account.add_property("TRAINING", status="Test")
    world.account.set_live("ZRH")
    world.account.set_live("GVA")
    world.full_sync()
    assert "Left out: <b>TRAINING</b>" in viewer.get(LAKEVIEW).text
    world.account.set_live("TRAINING")
    world.reconcile()
    assert "Left out" not in viewer.get(LAKEVIEW).text


def test_an_operator_raises_the_threshold_that_the_connector_leaves_alone(world, operator, viewer):
    world.change("lakeview", keepReviewThreshold=True)
    assert "Raise the threshold<" not in operator.get(LAKEVIEW).text
    regular = world.account.person()
    for _ in range(5):
        world.account.add_reservation(primaryGuest=regular, booker=regular)
    world.full_sync()

    assert "Raise the threshold<" in operator.get(LAKEVIEW).text
    assert (
        viewer.post(LAKEVIEW, {"action": "raise_threshold", "confirmed": "yes"}).status_code == 403
    )
    assert "every source of the tenant" in press(operator, LAKEVIEW, action="raise_threshold")
    assert world.tenant.graph.review_threshold == 10

    page = press(operator, LAKEVIEW, action="raise_threshold", confirmed="yes")

    assert world.tenant.graph.review_threshold == 100
    assert "Raise the threshold<" not in page
    assert "from 10 to 100" in operator.get(ACTIVITY).text
