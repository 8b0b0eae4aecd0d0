"""A write starts with the elements that the last one knew. That must never show."""

from contextlib import ExitStack, suppress
from random import Random

import pytest

import kip_bridge
import koinii
from kip_bridge.store import snapshot

ASSERT = 'ASSERT (:s, "likes", :o) {by: :by, mode: "stated", confidence: :confidence}'
COMMANDS = {
    ASSERT: 8,
    ASSERT + " SUPERSEDING :a": 8,
    'ENSURE PROPOSITION (:s, "likes", :o)': 2,
    'CREATE CONCEPT ?c { TYPE "Person" NAME "New" }': 1,
    "UPDATE :s SET ATTRIBUTES {n: :confidence}": 2,
    'TRANSITION :a TO "retracted"': 2,
    'TRANSITION :a TO "archived"': 1,
    'TRANSITION :p TO "archived"': 2,
    "MERGE CONCEPT :s INTO :o": 1,
    'PURGE :p REFERENCE POLICY "authorized_cascade" CONFIRM "PURGE"': 1,
}


def history(seed, path, kip_on):
    """What each step answers, then all that is stored."""
    random, answers = Random(seed), []
    with ExitStack() as stack:
        kb, other = (
            stack.enter_context(koinii.open(path, clock=lambda: 1e9, durability="process"))
            for _ in range(2)
        )
        kip = kip_on(kb)
        kip.concepts("Person", "Alice", "Bob", "Carol", "Dana")
        elsewhere, atlas = kip_bridge.Nexus(other), kb.channel("CxDeploy").join("Atlas")

        def run(nexus):
            (command,) = random.choices([*COMMANDS], [*COMMANDS.values()])
            subject, value = (f"C-{random.randint(1, 4)}" for _ in range(2))
            parameters = {"s": subject, "o": {"id": value}, "by": subject}
            parameters |= {"a": f"A-{random.randint(1, 12)}", "p": f"P-{random.randint(1, 8)}"}
            try:
                answers.append(nexus.run(command, **parameters, confidence=random.random()))
            except kip_bridge.KipError as error:
                answers.append(error.message)

        for _ in range(80):
            roll = random.random()
            if roll < 0.05:
                run(elsewhere)
            elif roll < 0.1:
                atlas.claim(f"(likes alice {random.choice(['bob', 'carol'])})")
            elif roll < 0.2:
                with suppress(ZeroDivisionError), kb.transaction():
                    run(kip.nexus)
                    run(kip.nexus)
                    raise ZeroDivisionError
            else:
                run(kip.nexus)
        assert kb.check().ok
        return answers, list(kb.engine.rows.scan())


@pytest.mark.parametrize("seed", range(8))
def test_writes_answer_and_store_the_same_without_it(seed, tmp_path, kip_on, monkeypatch):
    with_it = history(seed, tmp_path / "with.db", kip_on)
    monkeypatch.setattr(snapshot, "_MOST_TAKEN_OVER", -1)
    assert with_it == history(seed, tmp_path / "without.db", kip_on)


def test_what_the_caller_holds_is_not_what_the_next_write_starts_with(kip):
    tags = ["green"]
    command = 'UPDATE :tea SET ATTRIBUTES {tags: :tags} SET FACET "Notes" {n: 1}'
    (entry,) = kip(command, tags=tags)["changes"]
    tags.append("black")
    entry["planes"]["facets"]["Notes"] = 99
    response = kip.send(
        'UPDATE :tea SET FIELDS {name: "Chai"}',
        "FIND(?x.attributes) WHERE { ?x {id: :id} }",
        parameters={"id": kip.ids["tea"]},
        execution={"mode": "atomic"},
    )
    response["results"][1]["result"][0]["tags"].append("white")
    kip('UPDATE :tea SET FIELDS {name: "Cha"}')
    assert kip.read("tea", ".attributes") == {"tags": ["green"]}
    assert kip.read("tea", "._system.plane_versions.facets") == {"Notes": 1}


def test_after_a_merge_a_tuple_means_the_oldest_of_its_propositions(kip):
    ensure = 'ENSURE PROPOSITION ?p (:alice, "likes", :%s)'
    older, _ = (kip(ensure % thing)["handles"]["p"] for thing in ("tea", "coffee"))
    kip("MERGE CONCEPT :tea INTO :coffee")
    assert kip(ensure % "coffee")["handles"]["p"] == older
