import json

import pytest

import koinii
from kip_bridge import Capsules
from kip_bridge.capsules.integrity import seal


@pytest.fixture
def away(kip_on):
    """Another knowledge base, whose ids and handles are already ahead."""
    with koinii.open() as other:
        helper = kip_on(other)
        helper.concepts("Thing", "Lamp")
        helper.capsules = Capsules(other)
        yield helper


@pytest.fixture
def home(kb):
    return Capsules(kb)


@pytest.fixture
def altered():
    """A copy of a Capsule with `change(payload)` made, and a digest that fits again."""

    def alter(capsule, change):
        payload = json.loads(json.dumps(capsule["payload"]))
        change(payload)
        return seal(payload)

    return alter


@pytest.fixture
def refused():
    def check(code, kb, capsule, *mode, **plan):
        head = kb.head
        with pytest.raises(koinii.KoiniiError) as caught:
            Capsules(kb).import_(capsule, *mode, **plan)
        assert (caught.value.code, kb.head) == (code, head), caught.value.message
        return caught.value.message

    return check
