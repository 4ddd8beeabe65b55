import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from connections.addresses import is_segment
from deliveries import events
from deliveries.models import Delivery

pytestmark = pytest.mark.both_databases

any_text = st.text(st.characters() | st.sampled_from("\0\ud800/.%İ "), max_size=20)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=6,
)
ids = st.from_regex(r"[\w-]{1,210}", fullmatch=True)
sound = st.fixed_dictionaries(
    {
        "id": ids,
        "topic": st.sampled_from(["Reservation", "BOOKING", "Folio", "system"]),
        "type": st.sampled_from(["changed", "healthcheck"]),
        "data": st.fixed_dictionaries({"entityId": ids | any_json}),
    },
    optional={"propertyId": ids},
)
names = st.sampled_from(["id", "Id", "topic", "type", "data", "propertyId", "timestamp"])
damaged = st.builds(dict.__or__, sound, st.dictionaries(names, any_json, max_size=2))
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
bodies = st.one_of(
    st.builds(str.encode, damaged.map(json.dumps), encodings),
    any_json.map(lambda value: json.dumps(value).encode()),
    st.binary(),
)
seeded = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.mark.slow
@settings(seeded, max_examples=500)
@given(bodies)
def test_the_parser_gives_a_storable_event_or_its_own_refusal(body):
    try:
        event = events.parse(body)
    except events.NotAnEvent as refusal:
        assert str(refusal).isascii()  # noqa: PT017
        return

    if event:
        assert (event.id + event.type + event.property_id).isprintable()
        assert event.key is None or is_segment(event.key.id)


@pytest.mark.slow
def test_the_webhook_stores_exactly_what_it_acknowledges(world, log):
    seen = set()

    @settings(seeded, max_examples=300)
    @given(bodies)
    @example(b"")
    @example(b'{"id": "e", "topic": "Folio", "type": "changed"}')
    def post(body):
        Delivery.objects.all().delete()
        seen.add(status := world.post(body).status_code)
        assert (status, Delivery.objects.count()) in [(200, 0), (202, 1), (400, 0)]

    post()

    assert seen == {200, 202, 400}
    assert " ERROR " not in log.text
