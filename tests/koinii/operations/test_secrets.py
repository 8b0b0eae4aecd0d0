"""A planted secret reaches no principal who may not read it, by any operation or export."""

import io
import itertools
import json

import pytest

import koinii
from koinii.formats.exporting import FORMATS, export
from koinii.formats.rdf import sparql
from koinii.operations import OPERATIONS, Caller, run

MARK = "zebra"


def plant(kb, hidden_by):
    """A rich conversation that is all secret, beside an open one. Returns the secret handles."""
    deploy = kb.channel("CxDeploy")
    atlas, boreas = deploy.join("Atlas"), deploy.join("Boreas")
    kb.assert_("(functional port)", "CxDeploy")
    kb.assert_("(implies (port ?x ?y) (listens ?x ?y))", "CxDeploy")
    plain = atlas.claim("(port Web Open)")
    boreas.dispute(plain, reason="Plain reason.")
    first = kb.match("?all")[-1].handle + 1

    where = deploy if hidden_by == "level" else kb.channel("CxZebraRoom")
    names = ("Atlas", "Cyra", "Judge") if hidden_by == "level" else ("Zebra1", "Zebra2", "Zebra3")
    one, other = where.join(names[0]), where.join(names[1])
    roots = [
        claim := one.claim("(port Web Zebra)", confidence=0.5),
        question := one.query("Which zebra?"),
        old := one.say("An old zebra."),
        one.claim("(implies (listens ?x ?y) (zebraRule ?x))"),
        one.claim("(genl zebraKind thing)"),
        one.claim("(zebraKind Web)"),
    ]
    if hidden_by == "level":
        roots += [
            other.justify(plain, "A zebra told me."),
            other.claim("(not (listens Web Zebra))"),
        ]
    other.answer(question, "That zebra."), other.endorse(claim), other.vote(claim, "for")
    other.dispute(claim, reason="No zebra."), one.revise(old, '(statement "A new zebra.")')
    where.notify(), where.rule(names[2], claim, claim)
    if hidden_by == "level":
        for root in roots:
            kb.governance.classify(root, "secret")
    else:
        kb.register("Zebra1", display_name="Zebra the first")
    return plain, [change.sentex.handle for change in kb.changes() if change.sentex.handle >= first]


def bodies(operation, plain, handles):
    """Ways to fill the operation's fields that do not themselves spell the secret."""
    everything = ["?all", "(?p ?x)", "(?p ?x ?y)", "(not ?s)", "(thing ?x)", "(genl ?a ?b)"]
    choices = {
        **dict.fromkeys(("target", "handle", "dispute", "upheld"), (plain, *handles)),
        **dict.fromkeys(("context", "channel", "other"), ("CxDeploy",)),
        **dict.fromkeys(("content", "ground", "question", "text"), ("Words.",)),
        "pattern": everything,
        "sentence": ["(port Web Other)"],
        "words": ["web", "old", "told", "which"],
        "agent": ["Boreas", "Atlas"],
        "arbiter": ["Boreas"],
        "stance": ["for"],
        "level": ["public"],
        "principal": ["bot"],
        "permissions": [["read"]],
        "channels": [["CxDeploy", "CxBoreas"]],
        "removed": [True],
        "at": [None, "any"],
        "operations": [[{"op": "retract", "agent": "Boreas", "target": plain + 1}]],
        "operation": ["query-current", "query-history"],
        "assertions": [[]],
        "command": [
            "FIND(?x) WHERE { ?x {} }",
            "FIND(?p, ?b) WHERE { ?p (?s, ?r, ?o) ?b BELIEF (?p) }",
            'SEARCH COGNITION "web"',
            "DESCRIBE PRIMER",
            "HISTORY SPACE",
            "EXPORT CAPSULE ?a WHERE { ?a ASSERTION {} }",
            'TRANSITION ?a TO "retracted" WHERE { ?a ASSERTION {status: "active"} }',
        ],
    }
    fields = [name for name in operation.arguments if name in choices]
    for optional in ((), ("context", "channel", "agent")):
        used = [name for name in fields if name not in optional]
        for values in itertools.product(*(choices[name] for name in used)):
            yield {"op": operation.name, **dict(zip(used, values, strict=True))}


@pytest.fixture(params=["level", "channel"])
def planted(request):
    with koinii.open() as kb:
        plain, handles = plant(kb, request.param)
        kb.governance.grant(
            "bot", "read", "assert", "rule", "classify", "export", channel="CxDeploy"
        )
        kb.governance.bind("bot", "Boreas")
        yield kb, plain, handles


def attempt(caller, body):
    try:
        with caller.kb.preview():
            return json.dumps(run(caller, body)).lower()
    except koinii.KoiniiError as error:
        return f"refused {error.code}: {error}".lower()


@pytest.mark.parametrize("fixed", [True, False], ids=["as an agent", "as a bare principal"])
def test_no_operation_tells(planted, fixed):
    kb, plain, handles = planted
    view = kb.acting_as("bot")
    agent = view.channel("CxDeploy").join("Boreas")
    caller = Caller.fixed(agent, ("read", "speak", "rule")) if fixed else Caller.owner(view)
    told_the_owner, answered = set(), set()
    for operation in OPERATIONS.values():
        for body in bodies(operation, plain, handles):
            answer = attempt(caller, body)
            assert MARK not in answer, body
            if not answer.startswith("refused"):
                answered.add(operation.name)
            if operation.name not in told_the_owner and MARK in attempt(Caller.owner(kb), body):
                told_the_owner.add(operation.name)
    # The same calls do reach the secret for the owner, and do work for the principal.
    reads = {"match", "ask", "search", "moves", "changes", "why", "history", "thread", "temporal"}
    reads |= {"kip", "kip_readonly"}
    assert reads <= told_the_owner & answered


def test_no_export_tells(planted):
    kb, _, _ = planted
    view = kb.acting_as("bot")
    for format in FORMATS:
        whole, permitted = io.BytesIO(), io.BytesIO()
        export(kb, whole, format)
        assert MARK.encode() in whole.getvalue().lower()
        if format == "jsonl":
            with pytest.raises(koinii.KoiniiError, match="archive"):
                export(view, permitted, format, context="CxDeploy")
        else:
            export(view, permitted, format, context="CxDeploy")
            assert b"Plain reason" in permitted.getvalue()
        assert MARK.encode() not in permitted.getvalue().lower()
    rows = sparql(view, "SELECT * { GRAPH ?g { ?s ?p ?o } }", context="CxDeploy")
    assert MARK not in repr(rows).lower() and "Web" in repr(rows)
