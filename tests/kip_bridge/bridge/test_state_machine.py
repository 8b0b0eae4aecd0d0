"""KIP commands and moves from two connections: the two views always agree."""

import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import kip_bridge
import koinii

PACKAGE = {
    "format": "KIP-Schema-Package",
    "manifest": {"package_id": "kip://test/ports", "version": "1.0.0"},
    "definitions": {"predicates": {"port": {}}},
}
AGENTS = ("Atlas", "Boreas")
KIP_STEPS = ("assert", "reject", "supersede", "retracted", "archived", "purge")
MOVES = ("claim", "restate", "endorse", "dispute", "retract", "revise")
steps = st.tuples(
    st.sampled_from(("assert", *KIP_STEPS, "claim", *MOVES)),
    st.integers(0, 1),
    st.integers(1, 2),
    st.integers(0, 50),
)
sides = st.integers(0, 1)


class Undo(Exception):
    pass


class TwoViews(RuleBasedStateMachine):
    """C-1 is the subject and an unbound actor; C-2 is bound to Atlas."""

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        path = Path(self.stack.enter_context(tempfile.TemporaryDirectory())) / "kb.db"
        self.kbs = [self.stack.enter_context(koinii.open(path, durability="process")) for _ in "ab"]
        self.agents = [[kb.channel("CxCommons").join(name) for name in AGENTS] for kb in self.kbs]
        self.nexuses = [kip_bridge.Nexus(kb) for kb in self.kbs]
        self.nexuses[0].install_package(PACKAGE)
        for name in ("Db", "Ann"):
            self.nexuses[1].run('CREATE CONCEPT ?c { TYPE "Person" NAME :name }', name=name)
        self.nexuses[0].bind("C-2", "Atlas")

    def teardown(self):
        self.stack.close()

    def standing(self, side):
        return self.nexuses[side].run(
            "FIND(?a.id, ?a.asserted_by.id, ?a.stance, ?p.object) WHERE { "
            '?p (:db, "port", ?o) ?a ASSERTION {proposition: ?p} '
            'FILTER(?a.lifecycle.status == "active") }',
            db={"id": "C-1"},
        )

    def claims(self, side):
        channel = self.kbs[side].channel("CxCommons")
        return channel.match("(port Db ?n)") + channel.match("(not (port Db ?n))")

    def step(self, side, kind, who, value, pick):
        try:
            (self.command if kind in KIP_STEPS else self.move)(side, kind, who, value, pick)
        except koinii.KoiniiError as error:
            if error.code not in ("not-own-move", "PurgeDenied"):
                raise

    def command(self, side, kind, who, value, pick):
        run, standing = self.nexuses[side].run, self.standing(side)
        assertion = 'ASSERT ("C-1", "port", :value) {by: :by, mode: "stated", stance: :stance}'
        if kind in ("assert", "reject"):
            stance = "support" if kind == "assert" else kind
            run(assertion, value=value, by=f"C-{who + 1}", stance=stance)
        elif standing:
            old, by, stance, _ = standing[pick % len(standing)]
            if kind == "supersede":
                run(f"{assertion} SUPERSEDING :old", value=value, by=by, stance=stance, old=old)
            elif kind == "purge":
                policy = ("deny_if_referenced", "tombstone_reference", "authorized_cascade")[
                    pick % 3
                ]
                run('PURGE :old REFERENCE POLICY :policy CONFIRM "PURGE"', old=old, policy=policy)
            else:
                run("TRANSITION :old TO :state", old=old, state=kind)

    def move(self, side, kind, who, value, pick):
        agent, claims = self.agents[side][who], self.claims(side)
        if kind in ("claim", "restate"):
            agent.claim(f"(port Db {value})", confidence=None if kind == "claim" else pick / 50)
        elif claims:
            target = claims[pick % len(claims)].handle
            if kind == "revise":
                agent.revise(target, f"(port Db {value})")
            else:
                getattr(agent, kind)(target)

    @rule(side=sides, step=steps)
    def alone(self, side, step):
        before = self.kbs[side].head
        self.step(side, *step)
        assert self.kbs[side].head <= before + 1

    @rule(side=sides, several=st.lists(steps, min_size=2, max_size=4), keep=st.booleans())
    def together(self, side, several, keep):
        before = self.standing(side), self.claims(side)
        with suppress(Undo), self.kbs[side].transaction():
            for step in several:
                self.step(side, *step)
            if not keep:
                raise Undo
        assert keep or (self.standing(side), self.claims(side)) == before

    @invariant()
    def the_views_agree(self):
        standing, kb, nexus = self.standing(0), self.kbs[1], self.nexuses[1]
        assert standing == self.standing(1)
        moves = self.claims(1) + kb.match("(endorses ?who ?what)")
        backing = Counter()
        for assertion_id, _, stance, value in standing:
            move = kb.sentex(nexus.claim_of(assertion_id))
            assert assertion_id in nexus.assertions_of(move.handle)
            said = kb.sentex(move.sentence.handles[0]) if move.predicate == "endorses" else move
            assert (said.positive[2], said.negated) == (value, stance == "reject")
            backing[move.handle] += 1
        assert backing.keys() == {move.handle for move in moves}
        mirrors = nexus.run(
            'FIND(?a.id) WHERE { ?a ASSERTION {} FILTER(?a.lifecycle.status == "active" && '
            '?a._system.origin.channel == "koinii") }'
        )
        assert sorted(map(nexus.claim_of, mirrors)) == sorted(m.handle for m in moves if m.asserted)


TestTwoViews = TwoViews.TestCase
TestTwoViews.settings = settings(
    max_examples=max(25, settings().max_examples // 4), stateful_step_count=25
)
