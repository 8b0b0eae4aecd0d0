import json
from pathlib import Path

import pytest

import koinii
from koinii.formats.importing import import_files
from koinii.operations import OPERATIONS, Caller, run

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def kb():
    kb = koinii.open()
    import_files(kb, [EXAMPLES / "deploy.kb", EXAMPLES / "deploy.jsonl"])
    return kb


def refusal(caller, **body):
    head = caller.kb.head
    with pytest.raises(koinii.KoiniiError) as caught:
        run(caller, body)
    assert caller.kb.head == head
    return caught.value.code


def decoded(kb, op, **fields):
    sent = json.dumps(run(Caller.owner(kb), {"op": op, **fields}))
    return OPERATIONS[op].returns.decode(json.loads(sent))


def test_every_public_call_has_an_operation():
    kinds = (koinii.KnowledgeBase, koinii.Channel, koinii.Agent)
    calls = {
        n.rstrip("_") for k in kinds for n in dir(k) if n[0] != "_" and callable(getattr(k, n))
    }
    local = {"close", "channel", "agent", "transaction", "subscribe", "iter_moves", "holds"}
    local |= {"acting_as", "check"}
    assert calls - local <= set(OPERATIONS)


def test_results_are_rebuilt_without_loss(kb):
    deploy = kb.channel("CxDeploy")
    atlas = deploy.join("Atlas")
    atlas.claim("(databaseVersion P 1)", valid_from="2020-01-01T00:00:00.000001Z")
    deploy.join("Cyra").claim("(databaseVersion P 2)")
    here = {"channel": "CxDeploy"}
    assert decoded(kb, "match", pattern="?x") == kb.match("?x")
    assert decoded(kb, "ask", pattern="(replicas ?c ?n)") == kb.ask("(replicas ?c ?n)")
    assert decoded(kb, "thread", handle=35) == kb.thread(35)
    assert decoded(kb, "inbox", agent="Atlas") == atlas.inbox()
    assert decoded(kb, "moves") == kb.moves()
    assert decoded(kb, "changes") == kb.changes()
    assert decoded(kb, "history", handle=46) == kb.history(46)
    assert decoded(kb, "disputes") == kb.disputes() != []
    assert decoded(kb, "contradictions") == kb.contradictions()
    assert decoded(kb, "agents") == kb.agents()
    assert decoded(kb, "standing", **here) == list(deploy.standing().values())
    assert decoded(kb, "conflict_candidates", **here) == deploy.conflict_candidates() != []
    assert decoded(kb, "contested_conclusions", **here) == deploy.contested_conclusions()
    ruling = decoded(kb, "rule", arbiter="Judge", upheld=40, **here)
    assert str(decoded(kb, "why", handle=36)) == str(kb.why(36))
    assert decoded(kb, "retract", target=ruling.handle).handles[0] == ruling.handle


@pytest.mark.parametrize(
    "body",
    [
        {"op": "moves"},
        {"op": "changes"},
        {"op": "match", "pattern": "?x"},
        {"op": "thread", "handle": 35},
        {"op": "inbox", "agent": "Atlas"},
        {"op": "search", "words": "ProdCluster"},
    ],
)
def test_pages_add_up_to_the_whole(kb, body):
    owner, items, page = Caller.owner(kb), [], {"truncated": True, "cursor": None}
    while page["truncated"]:
        page = run(owner, body | {"limit": 2, "cursor": page["cursor"]})
        items += page["items"]
    assert len(items) > 2 and items == run(owner, body | {"limit": None})["items"]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"op": "endorze"}, "unknown-operation"),
        ({"op": "endorse", "agent": "A", "target": 35, "extra": 1}, "bad-input"),
        ({"op": "endorse", "agent": "A", "target": True}, "bad-input"),
        ({"op": "endorse", "target": 35}, "bad-input"),
        ({"op": "endorse", "agent": "New", "channel": "CxOther", "target": 35}, "not-found"),
        (
            {"op": "claim", "agent": "A", "channel": "CxB", "sentence": "(genlCx CxB CxC)"},
            "reserved",
        ),
        ({"op": "moves", "cursor": "x"}, "bad-cursor"),
        (
            {"op": "batch", "operations": [{"op": "say", "agent": "A", "text": "x"}, {}]},
            "bad-input",
        ),
    ],
)
def test_a_refusal_changes_nothing(kb, body, code):
    assert refusal(Caller.owner(kb), **body) == code
    assert kb.channels() == ["CxDeploy"]


def test_a_fixed_agent_is_itself_and_sees_only_its_channel(kb):
    spy = Caller.fixed(kb.channel("CxOther").join("Spy"))
    for body in (
        {"op": "say", "agent": "Atlas", "text": "x"},
        {"op": "say", "channel": "CxDeploy", "text": "x"},
        {"op": "say", "context": "CxAtlas", "text": "x"},
        {"op": "match", "pattern": "?x", "context": "CxDeploy"},
        {"op": "inbox", "agent": "Atlas"},
        {"op": "retract", "target": 35, "by": "Spy"},
        {"op": "join", "share": True},
        {"op": "notify"},
        {"op": "batch", "operations": [{"op": "assert", "sentence": "(p a)", "context": "CxA"}]},
    ):
        assert refusal(spy, **body) == "forbidden"
    for op in ("why", "history", "thread"):
        assert refusal(spy, op=op, handle=35) == "not-found"
    assert refusal(spy, op="retract", target=35) == "not-found"
    assert refusal(spy, op="dispute_state", dispute=[35, 40]) == "not-found"
    assert run(spy, {"op": "sentex", "handle": 35}) == {"sentex": None}
    for op in ("moves", "changes", "agents", "channels", "disputes"):
        assert "Atlas" not in str(run(spy, {"op": op}))


def test_a_proof_hides_a_defeater_in_another_channel(kb):
    kb.channel("CxOther").join("Atlas", share=True)
    other = Caller.fixed(kb.channel("CxOther").join("Spy"))
    kb.channel("CxDeploy").rule("Judge", [35, 40], 40)
    (step,) = run(other, {"op": "why", "handle": 35})["items"]
    assert step["status"] == "defeated"


def test_a_preview_commits_nothing(kb):
    head = kb.head
    preview = decoded(kb, "preview", operations=[{"op": "retract", "target": 35}])
    assert {35, 36, 37} <= {sentex.handle for sentex in preview.removed}
    assert kb.head == head and kb.sentex(35)
