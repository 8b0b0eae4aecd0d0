"""Reads through the shortlists give what the plain computation gives."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kip_bridge
import koinii
from contexts import journal
from contexts.purge import purge
from koinii.adjudication.disputes import disputes_in
from koinii.conversation.moves import op_of, target_of
from koinii.formats.copying import copy
from koinii.shortlists import upkeep
from koinii.shortlists.questions import possibly_open
from koinii.shortlists.tables import NAMES, reach_of
from tests.conftest import Clock
from tests.on_postgres import SERVER, scratch_schema

CHANNELS = ("CxOne", "CxTwo")
AGENTS = ("Atlas", "Boreas", "Cyra")
EXAMPLES = settings().max_examples


def plain_inbox(kb, channel, own):
    with kb.engine.reading:
        view = kb.engine.view()
        live = {s.handle: s for s in view.rows.scan() if s.removed is None}
        seen = view.believed(list(live.values()), channel)
    closed = {target_of(s) for s in seen if op_of(s) == "answer"}
    closed |= {
        target_of(s)
        for s in live.values()
        if s.context == own and op_of(s) in ("refuse", "not_understood")
    }

    def waits(sentex):
        if op_of(sentex) == "query":
            return sentex.handle not in closed
        return target_of(sentex) in live and live[target_of(sentex)].context == own

    return [s.handle for s in seen if s.context != own and s.creator and waits(s)]


def paged(read):
    items, page = [], read(0)
    while page.truncated:
        items += page
        page = read(page.cursor)
    return items + page


def compare(owner):
    for kb in (owner, owner.acting_as("one"), owner.acting_as("both"), owner.acting_as("low")):
        for channel in (None, *kb.channels()):
            with kb.engine.reading:
                plain = disputes_in(kb.engine.view(), channel)
            assert kb.disputes(channel) == plain
            assert paged(lambda at: kb.disputes(channel, limit=3, after=at)) == plain  # noqa: B023
            if channel and (agent := kb.channel(channel).agent("Atlas")):
                waiting = paged(lambda at: agent.inbox(at, limit=4))
                assert [move.handle for move in waiting] == plain_inbox(kb, channel, agent.context)


class Story:
    """Random moves of every kind that can open or close a question or a dispute."""

    def __init__(self, connections, clock, seed):
        self.connections, self.clock, self.draw = connections, clock, random.Random(seed)
        self.kb = kb = connections[0]
        self.claims, self.questions, self.answers = [], [], []
        self.edges = []
        for channel in CHANNELS:
            kb.channel(channel).join("Atlas")
            kb.governance.grant("both", "read", channel=channel)
        kb.governance.grant("one", "read", channel="CxOne")
        kb.governance.grant("low", "read", channel="CxOne")
        kb.governance.set_clearance("low", "public")
        # Enough rebuttals of nothing that a reader goes on from them to the list.
        with kb.transaction():
            for number in range(33):
                kb.assert_(f"(not (gone G{number}))", "CxOne")

    def step(self, kb):
        draw, pick = self.draw, self.pick
        channel = kb.channel(draw.choice(CHANNELS))
        agent = channel.join(draw.choice(AGENTS), share=draw.random() < 0.01)
        anything = pick(draw.choice([self.claims, self.questions, self.answers, self.answers]))
        until = {"valid_until": self.clock.time + timedelta(days=1)} if draw.random() < 0.1 else {}
        fact = f"({draw.choice(['p', 'p', 'gone'])} G{draw.randrange(8)})"

        def answer():
            question = pick(self.questions)
            content = koinii.cite(anything) if draw.random() < 0.1 else draw.randrange(3)
            if draw.random() < 0.1:
                sentence = f"(answers Boreas 7 (sentexHandle {question}))"
                return kb.assert_(sentence, agent.context, "Boreas")
            return agent.answer(question, content, **until)

        def overrule():
            if sentex := kb.sentex(anything):
                opposite = sentex.positive.text if sentex.negated else f"(not {sentex.text})"
                self.claims.append(kb.assert_(opposite, sentex.context, strength="monotonic"))

        def lift():
            self.edges.append(kb.assert_(f"(genlCx {channel.name} CxCyra)", "CxUniverse"))
            self.edges += [s.handle for s in kb.match(f"(genlCx {channel.name} {agent.context})")]

        def erase():
            with kb.transaction():
                purge(kb.engine, [anything])
                assert kb.disputes() == disputes_in(kb.engine.view(), None)

        acts = {
            lambda: self.claims.append(agent.claim(fact, **until)): 10,
            lambda: self.claims.append(agent.claim(f"(not {fact})", **until)): 6,
            lambda: self.questions.append(agent.query(draw.randrange(99))): 14,
            lambda: self.answers.append(answer()): 26,
            lambda: agent.dispute(anything): 5,
            lambda: agent.refuse(pick(self.questions)): 1,
            lambda: agent.disregard(anything): 2,
            lambda: kb.assert_(f"(except (sentexHandle {anything}))", channel.name): 2,
            lambda: kb.retract(anything): 14,
            lambda: kb.retract(pick(self.edges)): 1,
            lambda: kb.governance.classify(anything, draw.choice(["secret", "public"])): 3,
            lambda: self.clock.advance(hours=13): 1,
            overrule: 5,
            lift: 0.5,
            erase: 0.3,
        }
        with suppress(koinii.KoiniiError):
            draw.choices(list(acts), acts.values())[0]()

    def pick(self, handles):
        return self.draw.choice(handles[-12:] or [10**9])

    def run(self, steps):
        for _ in range(steps):
            self.step(self.draw.choice(self.connections))

    def run_and_undo(self, steps):
        with self.kb.preview():
            for _ in range(steps):
                self.step(self.kb)
            with self.kb.engine.reading:
                assert self.kb.disputes() == disputes_in(self.kb.engine.view(), None)


def tell(location, seed, chapters):
    clock = Clock()
    with (
        koinii.open(location, clock=clock, durability="process") as first,
        koinii.open(location, clock=clock, durability="process") as second,
        koinii.open(clock=clock) as restored,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(upkeep, "BLOCK", 2 ** (2 + seed % 4))
        patch.setattr(journal, "BLOCK", 4)
        story = Story([first, second], clock, seed)
        for _ in range(chapters):
            story.run(25)
            story.run_and_undo(3)
            compare(story.draw.choice([first, second]))
        assert reach_of(first.engine).handle
        assert first.check().faults == []
        copy(first, restored)
        assert reach_of(restored.engine).handle == restored.engine.journal.last_handle
        compare(restored)


@settings(max_examples=EXAMPLES // 6)
@given(st.integers(0, 10**6))
def test_reads_agree_with_the_plain_computation(tmp_path_factory, seed):
    tell(tmp_path_factory.mktemp("story") / "kb.db", seed, chapters=8)


@pytest.mark.skipif(not SERVER, reason="needs PostgreSQL")
@settings(max_examples=EXAMPLES // 50)
@given(st.integers(0, 10**6))
def test_they_agree_on_postgres(seed):
    with scratch_schema() as url:
        tell(url, seed, chapters=5)


@pytest.fixture
def settled(kb, atlas, boreas):
    """Mostly answered questions and rebuttals of nothing, with one of each kind left open."""
    with kb.transaction():
        for number in range(300):
            atlas.answer(boreas.query(number), "Yes.")
            claim = atlas.claim(f"(p {number})")
            boreas.dispute(claim)
            atlas.retract(claim)
        question = boreas.query("Open?")
        boreas.dispute(atlas.claim("(p Kept)"))
    return question


def test_what_is_settled_is_not_read(kb, deploy, settled):
    loaded = []
    with kb.engine.reading:
        seen = kb.engine.present.theory.lattice.seen_by(deploy.name)
        assert list(possibly_open(kb.engine, seen, 0)) == [settled]
    with pytest.MonkeyPatch.context() as patch:
        load = kb.engine.rows.with_denied_keys
        patch.setattr(
            kb.engine.rows, "with_denied_keys", lambda keys: loaded.extend(keys) or load(keys)
        )
        assert [dispute.sentence.text for dispute in deploy.disputes()] == ["(p Kept)"]
    assert len(loaded) < 40


@pytest.mark.parametrize("damage", ["DELETE FROM", "DROP TABLE"])
def test_check_finds_and_repairs_each_table(kb, deploy, atlas, settled, damage):
    for table in NAMES:
        with kb.transaction():
            kb.engine.store.rows(f"{damage} {table}")
        assert not kb.check().ok, table
        assert kb.check(repair=True).ok, table
        assert [move.handle for move in atlas.inbox().questions] == [settled]
        assert len(deploy.disputes()) == 1


def test_the_lists_reach_past_what_the_mirror_writes(kb, deploy, atlas, settled):
    kip_bridge.Nexus(kb)
    with kb.transaction():
        for number in range(300):
            atlas.claim(f"(p {number})")
    assert reach_of(kb.engine).handle == kb.engine.journal.last_handle
    assert len(deploy.disputes()) == 301 and kb.check().ok


def test_a_purge_erases_the_key_of_a_lone_rebuttal(kb, settled):
    lone = "SELECT 1 FROM lone_negations WHERE lookup = '(p 7)'"
    with kb.transaction():
        assert kb.engine.store.rows(lone)
        purge(kb.engine, [kb.match("(not (p 7))")[0].handle])
    assert not kb.engine.store.rows(lone)
