"""Random histories of KIP writes and moves."""

import json
import re
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import koinii
from kip_bridge import Capsules, KipError, SigningKey

QUICK = settings(
    max_examples=25,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
WRITES = (
    'CREATE CONCEPT ?c { TYPE "Thing" NAME :text SET STRUCTURAL { ("parts", :c) } }',
    'ASSERT (:c, "likes", :d) {by: :d, mode: "observed", confidence: 0.25}',
    'ASSERT (:c, "nickname", :text) {by: :c, mode: "stated", stance: "reject"}',
    'ASSERT (:c, "timezone", :text) {by: :c, mode: "stated"} SUPERSEDING :a',
    'ASSERT (:c, "timezone", :text) {by: :c, mode: "stated"}',
    'ASSERT (:c, "stated", (:d, "likes", {canonical_id: "urn:x"})) {by: :c, mode: "predicted"}',
    """MUTATE { CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "note", payload: [:text, 1e-6]} }
        ASSERT ?a (:c, "knows", :d) {by: :c, mode: "inferred", evidence: ?e}
        CREATE ACTIVITY ?x { SET FIELDS {activity_class: "guess", status: "running"}
            SET STRUCTURAL { ("inputs", ?e) ("outputs", ?a) } } }""",
    'TRANSITION ?x TO "completed" WHERE { ?x ACTIVITY {status: "running"} }',
    'UPDATE :c SET FIELDS {name: :text} SET FACET "Notes" {about_ref: :a}',
    'TRANSITION :a TO "retracted"',
    'TRANSITION :a TO "archived"',
    "MERGE CONCEPT :c INTO :d",
)
MOVES = (
    lambda agent, target, text: agent.claim(f"(near Thing{len(text)} Home)"),
    lambda agent, target, text: agent.query(text),
    lambda agent, target, text: agent.answer(target, text),
    lambda agent, target, text: agent.endorse(target),
    lambda agent, target, text: agent.dispute(target, reason=text),
    lambda agent, target, text: agent.justify(target, koinii.cite(target)),
    lambda agent, target, text: agent.retract(target),
    lambda agent, target, text: agent.withdraw_dispute(target),
    lambda agent, target, text: agent.revise(target, "(near Home Home)"),
)
step = st.tuples(
    st.sampled_from(WRITES + MOVES * 2), st.integers(0, 5), st.integers(0, 5), st.text(max_size=4)
)
steps = st.lists(step, min_size=8, max_size=25)


def _stands(move):
    return not move["removed"] and move["op"] != "supersede"


def play(kip, history):
    for action, first, second, text in history:
        with suppress(koinii.KoiniiError):
            if isinstance(action, str):
                concepts = {"c": {"id": f"C-{first % 3 + 1}"}, "d": {"id": f"C-{second % 3 + 1}"}}
                kip.nexus.run(action, a=f"A-{second + 1}", text=text, **concepts)
            else:
                channel = kip.kb.channel("CxTalk")
                handles = [move["handle"] for move in channel.moves() if _stands(move)] or [0]
                action(
                    channel.join(f"Speaker{first % 2}"), handles[-1 - second % len(handles)], text
                )


def start(kip_on):
    kip = kip_on(koinii.open())
    kip.concepts("Person", "Alice", "Bob", "Carol")
    return kip, Capsules(kip.kb)


def meaning(kb, ids=None):
    """Each element by its id at the source, less what an import changes; and the threads."""
    back = {local: source for source, local in (ids or {}).items()}
    elements = {}
    for record in Capsules(kb).export()["payload"]["records"]:
        record["state"] = record.pop("_system")["state"]
        if record.get("mode") != "predicted":
            record.pop("mode", None)
        if record.get("schema_ref", "").endswith("/Statement"):
            record = {"id": record["id"]}
        if "facets" in record:
            record["notes"] = len(record.pop("facets"))
        text = json.dumps(record, sort_keys=True)
        text = re.sub(r'(?<="id": ")[CPAEX]-\d+', lambda found: back.get(found[0], found[0]), text)
        elements[json.loads(text)["id"]] = text
    moves = [move for move in kb.moves() if _stands(move)]
    said = {m["handle"]: (m["op"], m["agent"].partition(" (")[0], m["strength"]) for m in moves}
    talk = [m for m in moves if m["agent"].startswith("Speaker")]
    return elements, Counter((said[m["handle"]], said.get(m["target"])) for m in talk)


@QUICK
@given(steps)
def test_export_then_import_preserves_meaning(kip_on, fits_schema, history):
    (kip, home), away = start(kip_on), kip_on(koinii.open())
    play(kip, history)
    capsule = home.export()
    fits_schema("capsule", capsule)
    report = Capsules(away.kb).import_(json.dumps(capsule))
    assert meaning(away.kb, report["ids"]) == meaning(kip.kb)


@QUICK
@given(steps, steps)
def test_snapshot_plus_delta_is_the_later_snapshot(kip_on, earlier, later):
    (kip, home), away = start(kip_on), kip_on(koinii.open())
    play(kip, earlier)
    first = Capsules(away.kb).import_(home.export())
    play(kip, later)
    delta = home.export(base_seq=first["source"]["snapshot_seq"])
    second = Capsules(away.kb).import_(delta)
    assert meaning(away.kb, first["ids"] | second["ids"]) == meaning(kip.kb)
    again = Capsules(away.kb).preview(home.export())
    assert (again["created"], again["updated"], again["moves"]) == ({}, 0, 0)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else list(value):
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


@settings(QUICK, max_examples=3)
@given(steps)
def test_any_altered_value_fails_verification(kip_on, history):
    (kip, home), key = start(kip_on), SigningKey.generate()
    play(kip, history[:8])
    capsule = json.loads(json.dumps(home.export(key=key)))
    for holder, name in places(capsule):
        was = holder[name]
        for other in {str: [f"{was} "], int: [True, 2**40]}.get(type(was), []) or [0.125]:
            holder[name] = other
            with pytest.raises(KipError):
                Capsules.verify(capsule)
        holder[name] = was
    assert Capsules.verify(capsule, signer=key.public_key)["valid"]
