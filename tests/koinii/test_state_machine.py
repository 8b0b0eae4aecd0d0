"""Random conversations against a naive model, across rollback, reopening and `as_of`."""

import re
import tempfile
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import koinii

NAMES = ("Atlas", "Boreas", "Cyra")
FOLLOWING = ("(endorses ", "(disputes ", "(justifies ", "(answers ")
Said = namedtuple("Said", "text agent")

agents = st.sampled_from(NAMES)
sentences = st.sampled_from(["(p a)", "(p b)", "(not (p a))", '(q "数据" 1.0)'])
picks = st.integers(0, 10**6)


def named(text):
    return {int(number) for number in re.findall(r"\(sentexHandle (\d+)\)", text)}


class Conversation(RuleBasedStateMachine):
    """The model is a dict from handle to what was said, copied at every commit."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.live = {}
        self.ever = []
        self.past = {}
        self.undo = None
        self.open()

    def open(self):
        self.kb = koinii.open(Path(self.folder.name) / "kb.db", durability="process")
        self.channel = self.kb.channel("CxDeploy")
        self.agents = {name: self.channel.join(name) for name in NAMES}

    def teardown(self):
        if self.undo:
            self.end(keep=False)
        self.kb.close()
        self.folder.cleanup()

    def pick(self, number):
        return self.ever[number % len(self.ever)] if self.ever else 10**6

    def note(self, handle, text, agent):
        earlier = [known for known, said in self.live.items() if said == (text, agent)]
        if earlier:
            assert [handle] == earlier
        else:
            assert handle > max(self.ever, default=0)
            self.live[handle] = Said(text, agent)
            self.ever.append(handle)

    def note_unreturned(self, text, agent):
        (sentex,) = self.kb.match(text, "Cx" + agent, exact=True)
        self.note(sentex.handle, text, agent)

    def sweep(self, handle):
        gone = {handle}
        while more := {
            other
            for other, said in self.live.items()
            if other not in gone and said.text.startswith(FOLLOWING) and named(said.text) & gone
        }:
            gone |= more
        self.live = {other: said for other, said in self.live.items() if other not in gone}
        return gone

    def refuses(self, call, *arguments):
        with pytest.raises(koinii.KoiniiError):
            call(*arguments)

    @rule(agent=agents, sentence=sentences)
    def claim(self, agent, sentence):
        self.note(self.agents[agent].claim(sentence), sentence, agent)

    @rule(agent=agents)
    def query(self, agent):
        self.note(self.agents[agent].query("Why?"), f'(queries {agent} "Why?")', agent)

    @rule(agent=agents, number=picks)
    def answer(self, agent, number):
        target, move = self.pick(number), self.agents[agent].answer
        if target in self.live and self.live[target].text.startswith("(queries "):
            self.note(move(target, 7), f"(answers {agent} 7 (sentexHandle {target}))", agent)
        else:
            self.refuses(move, target, 7)

    @rule(agent=agents, number=picks)
    def endorse(self, agent, number):
        target, move = self.pick(number), self.agents[agent].endorse
        if target in self.live:
            self.note(move(target), f"(endorses {agent} (sentexHandle {target}))", agent)
        else:
            self.refuses(move, target)

    @rule(agent=agents, number=picks, cited=picks)
    def justify(self, agent, number, cited):
        target, ground, move = self.pick(number), self.pick(cited), self.agents[agent].justify
        if target in self.live and ground in self.live:
            text = f"(justifies {agent} (sentexHandle {ground}) (sentexHandle {target}))"
            self.note(move(target, koinii.cite(ground)), text, agent)
        else:
            self.refuses(move, target, koinii.cite(ground))

    @rule(agent=agents, number=picks)
    def refuse(self, agent, number):
        target, move = self.pick(number), self.agents[agent].refuse
        if target in self.ever:
            self.note(move(target), f"(refuse {agent} (sentexHandle {target}))", agent)
        else:
            self.refuses(move, target)

    @rule(agent=agents, number=picks)
    def dispute(self, agent, number):
        target, move = self.pick(number), self.agents[agent].dispute
        text = self.live[target].text if target in self.live else None
        denial = text and text.startswith("(not ")
        if text is None or (denial and not text.startswith(("(not (p ", "(not (q "))):
            self.refuses(move, target)
            return
        edge = move(target)
        self.note_unreturned(text[5:-1] if denial else f"(not {text})", agent)
        self.note(edge, f"(disputes {agent} (sentexHandle {target}))", agent)

    @rule(agent=agents, number=picks, as_author=st.booleans())
    def retract(self, agent, number, as_author):
        target = self.pick(number)
        author = self.live[target].agent if target in self.live else None
        agent = author if as_author and author else agent
        if agent == author:
            removed = self.agents[agent].retract(target).removed
            assert {sentex.handle for sentex in removed if sentex.creator} == self.sweep(target)
        else:
            self.refuses(self.agents[agent].retract, target)

    @rule(number=picks, sentence=sentences)
    def revise(self, number, sentence):
        old = self.pick(number)
        if (
            old in self.live
            and self.live[old].text.startswith("(p ")
            and self.live[old].text != sentence
        ):
            agent = self.live[old].agent
            new = self.agents[agent].revise(old, sentence)
            self.sweep(old)
            self.note(new, sentence, agent)
            self.note_unreturned(f"(supersedes (sentexHandle {new}) (sentexHandle {old}))", agent)

    @precondition(lambda self: not self.undo)
    @rule()
    def begin(self):
        self.kb.transaction().__enter__()
        self.undo = dict(self.live), list(self.ever)

    @precondition(lambda self: self.undo)
    @rule(keep=st.booleans())
    def end(self, keep):
        self.kb.transaction().__exit__(None if keep else ValueError, None, None)
        if not keep:
            self.live, self.ever = self.undo
        self.undo = None

    @precondition(lambda self: not self.undo)
    @rule()
    def reopen(self):
        self.kb.close()
        self.open()

    @precondition(lambda self: self.past)
    @rule(number=picks)
    def look_back(self, number):
        commit = sorted(self.past)[number % len(self.past)]
        self.compare(self.past[commit], commit)

    def compare(self, model, as_of):
        seen = self.channel.match("?anything", as_of=as_of)
        assert {s.handle: (s.text, s.creator) for s in seen if s.creator} == model
        assert all(sentex.context == "Cx" + sentex.creator for sentex in seen if sentex.creator)
        for said in model.values():
            assert not said.text.startswith(FOLLOWING) or named(said.text) <= model.keys()
        assert {(s.context, *named(s.text)) for s in seen if s.predicate == "contested"} == {
            ("Cx" + agent, *named(text))
            for text, agent in model.values()
            if text.startswith("(disputes ")
        }
        assert {(c.first.handle, c.second.handle) for c in self.kb.contradictions(as_of=as_of)} == {
            (one, other)
            for one in model
            for other in model
            if model[other].text == f"(not {model[one].text})"
        }

    @invariant()
    def agrees_with_the_model(self):
        self.compare(self.live, None)
        if not self.undo:
            self.past[self.kb.head] = dict(self.live)
            replayed = {}
            for change in self.kb.changes():
                replayed[change.sentex.handle] = change.sentex
            assert {h for h, s in replayed.items() if s.creator and not s.removed} == set(self.live)


TestConversation = Conversation.TestCase
TestConversation.settings = settings(
    max_examples=settings().max_examples // 2, stateful_step_count=40
)
