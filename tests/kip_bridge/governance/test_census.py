"""Verdicts kept across commits must be those that would be given afresh."""

import os
from contextlib import suppress
from random import Random

import pytest

import koinii
from kip_bridge.governance import census, snapshot, visibility

SEEDS = 300 if os.environ.get("KOINII_HYPOTHESIS") == "long" else 4
WORDS = ["Web", "Db", "Cache", "Queue", "Mail", "tea", "alice", "Atlas", "Dune"]
PLACES = {"Atlas": "CxDeploy", "Dune": "CxOps", "Cyra": "CxCommons"}
PATTERNS = [
    "?x {}",
    '?x {type: "Thing"}',
    '?x {type: "Symbol"}',
    "?x ASSERTION {}",
    '?x ASSERTION {status: "active"}',
    "?x (?s, ?p, ?o)",
    '?x (?s, "likes", ?o)',
    '?x (?s, ?p, {id: "C-4"})',
]


def take_a_step(chance, kb, kip, members):
    """Mostly steps that keep the Sight, since any other starts a new census."""
    name, channel = chance.choice(list(PLACES.items()))
    agent, run = kb.channel(channel).join(name), chance.choice([members[name], kip])
    head = kip.nexus.space.head()

    def some(letter, last):
        return {"id": f"{letter}-{chance.randint(max(1, last - 12), max(1, last))}"}

    given = {name: some("C", head.concepts) for name in ("c", "c2")}
    given |= {name: some("A", head.assertions) for name in ("a", "a2")}
    given |= {"p": some("P", head.propositions), "by": {"id": members[name].ids["me"]}}
    says = '{by: :by, mode: "stated"}'
    commands = [
        f'ASSERT (:c, "likes", :c2) {says}',
        f'ASSERT (:p, "likes", :c) {says}',
        f'ASSERT (:tea, "likes", :c) {says}',
        f'ASSERT (:tea, "likes", :c2) {says} SUPERSEDING :a',
        'ENSURE PROPOSITION (:tea, "likes", :c)',
        'CREATE ASSERTION ?n { SET FIELDS {proposition: :p, asserted_by: :by, stance: "support", '
        'mode: "stated"} }',
        f'CREATE CONCEPT ?n {{ TYPE "Thing" NAME "{chance.choice(WORDS)}" }}',
        'UPDATE :c SET FIELDS {name: "Renamed"}',
        "MERGE CONCEPT :c INTO :c2",
        'TRANSITION :a TO "retracted"',
        'TRANSITION :a TO "superseded" BY :a2',
        *(f'TRANSITION :{name} TO "archived"' for name in "acp"),
    ]
    handle = chance.choice([each.handle for each in kb.match("(likes ?x ?y)")][-9:] or [1])
    sentence = f"(likes {chance.choice(WORDS)} {chance.choice(WORDS)})"
    often = [
        *[lambda: run(chance.choice(commands), tea={"id": "C-4"}, **given)] * 8,
        *[lambda: agent.claim(sentence)] * 4,
        lambda: agent.dispute(handle),
        lambda: agent.endorse(handle),
        lambda: agent.retract(handle),
        lambda: agent.revise(handle, sentence),
    ]
    seldom = [
        lambda: kb.governance.classify(handle, "secret"),
        lambda: kip.nexus.classify(given[chance.choice("aacp")]["id"], "secret"),
    ]
    chance.choice(often * 2 + seldom)()


def answers(reader, seq):
    return [
        reader(f"FIND({what}) WHERE {{ {pattern} }} {tail}")
        for pattern in PATTERNS
        for what, tail in (
            ("COUNT(?x)", ""),
            ("COUNT(?x)", f"AS OF SEQ {seq}"),
            ("?x.id", "LIMIT 99"),
        )
    ]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_it_agrees_with_fresh_verdicts_after_every_commit(kb, kip, member, monkeypatch, seed):
    chance, more = Random(seed), ("record_attributed_assertion", "update", "merge", "maintain")
    members = {name: member(kb, name, channel, *more) for name, channel in PLACES.items()}
    kb.governance.grant("dune", "read", channel="CxCommons")
    kb.channel("CxOps").join("Dune").claim("(implies (likes ?a Db) (likes Db ?a))")
    monkeypatch.setattr(snapshot, "_MANY", 2)
    monkeypatch.setattr(census, "_FEW_UNKNOWN", chance.choice([0, 64]))
    reader = members[("Dune", "Atlas", "Cyra")[seed % 3]]
    for _ in range(150 if SEEDS > 4 else 40):
        with suppress(koinii.KoiniiError):
            take_a_step(chance, kb, kip, members)
        seq = chance.randint(0, kip.nexus.space.head().seq)
        kept = answers(reader, seq)
        with monkeypatch.context() as without:
            without.setattr(snapshot, "census_for", lambda *_: None)
            assert answers(reader, seq) == kept


@pytest.fixture
def reader(kb, kip, atlas, member):
    dune = kb.channel("CxOps").join("Dune")
    for number in range(40):
        atlas.claim(f"(likes Web{number} Linux)")
        dune.claim(f"(likes Vault{number} Plan9)")
    return member(kb, "Boreas", "CxDeploy")


def test_a_count_after_a_write_judges_only_what_the_write_touched(atlas, reader, monkeypatch):
    count, judged, decide = (
        "FIND(COUNT(?a)) WHERE { ?a ASSERTION {} }",
        [],
        visibility.Visibility._decide,
    )
    assert reader(count) == [40]
    monkeypatch.setattr(
        visibility.Visibility, "_decide", lambda v, e: judged.append(e["id"]) or decide(v, e)
    )
    atlas.claim("(likes Web0 Plan9)")
    assert reader(count) == [41] and judged == ["A-81"]


def test_it_forgets_what_was_rolled_back_and_what_is_revoked(kb, atlas, reader):
    count = "FIND(COUNT(?a)) WHERE { ?a ASSERTION {} }"
    with pytest.raises(ZeroDivisionError), kb.transaction():
        atlas.claim("(likes Web0 Plan9)")
        assert reader(count) == [41]
        raise ZeroDivisionError
    kb.channel("CxOps").join("Dune").claim("(likes Web0 Plan9)")
    assert reader(count) == [40]
    kb.governance.classify(kb.match("(likes Web1 Linux)")[0].handle, "secret")
    assert reader(count) == [39]


def test_a_filter_does_not_count_by_a_hidden_name(kip, atlas, member):
    kip('UPDATE :tea SET FIELDS {name: "Hidden"}')
    atlas.claim("(likes Web tea)")
    reader = member(kip.kb, "Boreas", "CxDeploy")
    named = "FIND(COUNT(?c)) WHERE { ?c {} FILTER(?c.name == :name) }"
    assert (reader(named, name="Hidden"), reader(named, name="tea")) == ([0], [1])
