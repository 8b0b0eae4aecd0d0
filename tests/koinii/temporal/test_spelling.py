import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

TRICKY = [
    *("not", "and", "genlCx", "genl", "endorses", "implies", "exceptWhen", "set/defaultRule"),
    *("statement", "Statement", "supersedes", "arity", "functional", "except", "kipRecord"),
    *("attribute/not", "attribute/%", "%", "a b", "a%20b", "7", "nil", "true", "?x", ":k", "/"),
    *("(sentexHandle 7)", "sentexHandle", "Atlas", "AgentAtlas", "atlas", " Atlas", "Majority"),
    *("Caf\u00e9", "Cafe\u0301", "\u212b", "\u00c5", "\n\u0303", "a\0b", "東京", "🙂", '"', "\\"),
    *("x" * 300, "x" * 301, "SystemKip", "Commons", "port_no", "portNo"),
]
texts = st.sampled_from(TRICKY) | st.text(max_size=6)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


def printed(value):
    return json.dumps(value, sort_keys=True)


@pytest.mark.parametrize("field", ["entity", "attribute", "value", "source"])
@pytest.mark.parametrize("order", [1, -1])
def test_names_come_back_apart_and_forge_nothing(desk, field, order):
    names = TRICKY[::order]
    desk.send("assert", *(desk.fact("CxCore") | {field: name} for name in names))
    assert [found[field] for found in desk.current()] == names
    moves = desk.kb.moves()
    assert [move["op"] for move in moves] == ["claim"] * len(names)
    assert not any(desk.kb.sentex(move["handle"]).sentence.handles for move in moves)
    assert desk.kb.channel("CxCommons").join("Boreas").say("Still allowed.")
    for gone, name in enumerate(names, 1):
        desk.send("retract", desk.fact("CxCore") | {field: name})
        assert len(desk.current()) == len(names) - gone


def test_like_values_stay_apart(desk):
    values = [1, 1.0, True, "1", None, "nil", 0, 0.0, -0.0, False, "", [], {}, ["sentexHandle", 7]]
    desk.send("assert", *map(desk.fact, values))
    assert printed(desk.values()) == printed(values)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(entity=texts, attribute=texts, value=json_values, source=texts.filter(str.strip))
def test_anything_comes_back_as_given(new_desk, entity, attribute, value, source):
    desk = new_desk()
    row = {"entity": entity, "attribute": attribute, "value": value, "source": source}
    written = desk.send("assert", row)["current_assertions"]
    assert written == desk.current()
    assert printed({key: written[0][key] for key in row}) == printed(row)
