import pytest

import koinii
from koinii.operations.caller import READ, Caller
from koinii.operations.table import run


def body(operation, *sources, **fields):
    rows = [{"entity": "Ferry", "attribute": "berth", "value": s, "source": s} for s in sources]
    return {"op": "temporal", "operation": operation, "assertions": rows, **fields}


def values(result):
    return [found["value"] for found in result["output"]["current_assertions"]]


def test_results_come_in_pages():
    owner = Caller.owner(koinii.open())
    run(owner, body("assert", "A", "B", "C"))
    first = run(owner, body("query-current", limit=2))
    rest = run(owner, body("query-current", limit=2, cursor=first["cursor"]))
    assert (values(first), first["truncated"]) == (["A", "B"], True)
    assert (values(rest), rest["truncated"]) == (["C"], False)


def test_a_fixed_agent_is_one_source_in_one_channel():
    kb = koinii.open()
    run(Caller.owner(kb), body("assert", "Boreas", channel="CxOther"))
    atlas = kb.channel("CxDocks").join("Atlas")
    assert values(run(Caller.fixed(atlas), body("assert", "Atlas"))) == ["Atlas"]
    reader = Caller.fixed(atlas, [READ])
    assert values(run(reader, body("query-current"))) == ["Atlas"]
    for caller, refused, code in (
        (reader, body("retract", "Atlas"), "forbidden"),
        (reader, body("query-current", channel="CxOther"), "forbidden"),
        (Caller.fixed(atlas), body("assert", "Boreas"), "not-own-source"),
    ):
        with pytest.raises(koinii.KoiniiError) as refusal:
            run(caller, refused)
        assert refusal.value.code == code
