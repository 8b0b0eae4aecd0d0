"""After any mixture of moves, KIP writes and classifications, both sides hide the same things."""

import os
from contextlib import suppress
from random import Random

import pytest

import koinii
from kip_bridge.store.elements import references_of

EVERYTHING = """FIND(?x) WHERE { ?x {state: ?s} UNION { ?x ASSERTION {state: ?s} }
                                 UNION { ?x (?a, ?b, ?c) } }"""
BY_OPEN_ACTORS = """FIND(?a.id) WHERE { ?a ASSERTION {asserted_by: ?who}
                                        FILTER(IS_NULL(?who.governance.classification)) }"""
SEEDS = 100 if os.environ.get("KOINII_HYPOTHESIS") == "long" else 4


def take_a_step(chance, kb, kip, members):
    name, channel = chance.choice([("Atlas", "CxDeploy"), ("Dune", "CxOps"), ("Cyra", "CxCommons")])
    member = members[name]
    agent = member.view.channel(channel).join(name)
    run = chance.choice([member, member, kip])
    seen = [each["id"] for each in run(EVERYTHING)]
    some = {kind: [each for each in seen if each[0] == kind] or ["C-1"] for kind in "CPA"}
    given = {name: {"id": chance.choice(some[name[0].upper()])} for name in ("c", "c2", "p", "a")}
    given["by"] = chance.choice([{"id": member.ids["me"]}] * 3 + [given["c2"]])
    words = ["Web", "Db", "tea", "Atlas", "Dune"]
    handle = chance.choice([move["handle"] for move in kb.moves()] or [1])
    level, says = chance.choice(["secret", "internal"]), '{by: :by, mode: "stated"}'
    fields = '{proposition: :p, asserted_by: :by, stance: "reject", mode: "stated"}'
    commands = [
        f'ASSERT (:c, "likes", :c2) {says}',
        f'ASSERT (:p, "likes", :c) {says}',
        f'ASSERT (:c, "likes", :c2) {says} SUPERSEDING :a',
        f"CREATE ASSERTION ?new {{ SET FIELDS {fields} }}",
        f'CREATE CONCEPT ?new {{ TYPE "Thing" NAME "{chance.choice(words)}" }}',
        'UPDATE :c SET STRUCTURAL { ("tags", :c2) }',
        "MERGE CONCEPT :c INTO :c2",
        'TRANSITION :a TO "retracted"',
        'TRANSITION :a TO "archived"',
    ]
    chance.choice(
        [
            *[lambda: run(chance.choice(commands), **given)] * 6,
            *[lambda: agent.claim(f"(likes {chance.choice(words)} {chance.choice(words)})")] * 2,
            lambda: agent.dispute(handle),
            lambda: agent.endorse(handle),
            lambda: agent.retract(handle),
            lambda: kb.governance.classify(handle, level),
            lambda: kip.nexus.classify(chance.choice(seen), level),
        ]
    )()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_elements_and_sentexes_agree(kb, kip, member, seed):
    chance, more = Random(seed), ("record_attributed_assertion", "update", "merge", "maintain")
    places = {"Atlas": "CxDeploy", "Dune": "CxOps", "Cyra": "CxCommons"}
    members = {name: member(kb, name, channel, *more) for name, channel in places.items()}
    kb.governance.grant("dune", "read", channel="CxCommons")
    for _ in range(60):
        with suppress(koinii.KoiniiError):
            take_a_step(chance, kb, kip, members)
    for reader in members.values():
        elements = {each["id"]: each for each in reader(EVERYTHING)}
        for element in elements.values():
            unseen = set(references_of(element | {"generated_by": []})) - elements.keys()
            assert not unseen, element
        for assertion in kip(BY_OPEN_ACTORS):
            claim = assertion in elements and kip.nexus.claim_of(assertion)
            # A move that happens to say the same has a secrecy of its own.
            if claim and not kb.sentex(claim).stated:
                assert reader.view.sentex(claim), assertion
        for move in reader.view.match("(likes ?x ?y)"):
            assert reader.nexus.assertions_of(move.handle), move
        # What was remembered along the way changes nothing.
        kb.engine.journal.cache.clear()
        assert {each["id"]: each for each in reader(EVERYTHING)} == elements
        reader("FIND(?b) WHERE { ?p (?s, ?r, ?o) ?b BELIEF (?p) }"), reader("HISTORY SPACE")
        reader('SEARCH COGNITION "web likes"')
