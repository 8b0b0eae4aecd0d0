"""A case for every operation and MCP tool: it prepares what one call needs, and gives its fields.

Who acts, and where, is left to the front. The order is that in which they are timed, so the few
that change a whole channel come last.
"""

import itertools
import random
import time

from stores import POPULAR
from workload import CHANNEL

import kip_bridge
import koinii
from koinii.tokens import admit_agent

AGENT = "AgentA1"
PAGE = {"limit": 20}
BELIEF = 'FIND(?b.status) WHERE { ?b BELIEF (:who, "prefers", :what) }'
ASSERT = 'ASSERT (:who, "prefers", :what) {by: :me, mode: "stated", confidence: 0.9}'


class Scene:
    """A store, with ways to pick something old in it or to add something new."""

    def __init__(self, kb, sample):
        self.kb, self.channel = kb, kb.channel(CHANNEL)
        self.me, self.other, self.third = (self.channel.join(f"AgentA{n}") for n in (1, 2, 3))
        admit_agent(kb, "scene", AGENT, CHANNEL)
        self._sample, self._draw = sample, random.Random(7)
        self._numbers = itertools.count(time.time_ns() // 1000 % 10**12)
        self._popular = [(found.handle, 0, POPULAR) for found in kb.match(POPULAR)]

    def old_claim(self):
        """The popular one, if the store has one."""
        return self._draw.choice(self._popular or self._sample.claims)

    def old(self):
        return self.old_claim()[0]

    def old_pattern(self):
        return self.old_claim()[2].rsplit(" ", 1)[0] + " ?o)"

    def old_word(self):
        return self._draw.choice(self._sample.claims)[2].split()[1]

    def old_question(self):
        return self._draw.choice(self._sample.queries)

    def name(self, start="Name"):
        return f"{start}{next(self._numbers)}"

    def sentence(self):
        return f"(extra {self.name()} Y)"

    def mine(self):
        return self.me.claim(self.sentence())

    def theirs(self):
        return self.other.claim(self.sentence())

    def disputed(self):
        self.third.dispute(claim := self.theirs())
        return claim

    def voted_on(self):
        self.me.vote(claim := self.disputed(), "for")
        return claim

    def brief_speaker(self):
        """Who has made ten moves, since the commit that is given too."""
        since, name = self.kb.head, "Brief"
        with self.kb.transaction():
            for _ in range(10):
                self.channel.join(name).claim(self.sentence())
        return {"agent": name, "since": since}

    def side_channel(self):
        self.kb.channel("CxSide").join("Aside").claim(f"(not {self.old_claim()[2]})")
        return "CxSide"

    def principal(self):
        self.kb.governance.grant("guest", "read", channel=CHANNEL)
        self.kb.governance.bind("guest", "Guest")
        return "guest"

    def stranger(self):
        self.kb.governance.revoke(self.principal())
        self.kb.governance.unbind("guest", "Guest")
        return "guest"

    def ten_claims(self):
        move = {"op": "claim", "agent": AGENT, "channel": CHANNEL}
        return {"operations": [move | {"sentence": self.sentence()} for _ in range(10)]}

    def dated_fact(self):
        fact = {"entity": self.name(), "attribute": "berth", "value": "04", "source": AGENT}
        return {"operation": "assert", "assertions": [fact | {"valid_from": "2025-03-01"}]}

    # These attach KIP.

    @property
    def nexus(self):
        return kip_bridge.Nexus(self.kb.acting_as("scene"), channel=CHANNEL, agent=AGENT)

    def concept(self, kind="Person"):
        create = f'CREATE CONCEPT ?c {{ TYPE "{kind}" NAME :name }}'
        return self.nexus.run(create, name=self.name())["handles"]["c"]

    def old_assertion(self):
        return self.nexus.assertions_of(self.old())[0]

    def preference(self):
        """The Concept of the agent, and a new Person and Preference."""
        [said] = self.nexus.assertions_of(self.mine())
        [me] = self.nexus.run("FIND(?a.asserted_by) WHERE { ?a ASSERTION {id: :id} }", id=said)
        who, what = ({"id": self.concept(kind)} for kind in ("Person", "Preference"))
        return {"me": me, "who": who, "what": what}

    def assertion(self):
        return {"command": ASSERT, "parameters": self.preference()}

    def belief(self):
        parameters = self.preference()
        self.nexus.run(ASSERT, **parameters)
        del parameters["me"]
        return {"command": BELIEF, "parameters": parameters}

    def selection(self):
        select = "?a WHERE { ?a ASSERTION {id: :id} }"
        return {"select": select, "parameters": {"id": self.old_assertion()}}

    def capsule(self):
        """Ten claims from another knowledge base."""
        with koinii.open() as source:
            for _ in range(10):
                source.channel("CxAway").join("Visitor").claim(self.sentence())
            return {"capsule": kip_bridge.Capsules(source).export()}

    def quarantined(self):
        report = kip_bridge.Capsules(self.kb).import_(self.capsule()["capsule"], mode="isolate")
        return {"import_id": report["import_id"]}


def no_fields(_):
    return {}


def first_page(_):
    return dict(PAGE)


def on_an_old_claim(field, **more):
    return lambda scene: {field: scene.old(), **more}


MOVES_AND_READS = {
    "member": no_fields,
    "members": first_page,
    "channels": first_page,
    "agents": first_page,
    "moves": first_page,
    "thread": on_an_old_claim("handle", **PAGE),
    "inbox": first_page,
    "search": lambda s: {"words": s.old_word()},
    "answers_to": lambda s: {"target": s.old_question(), **PAGE},
    "endorsements_of": on_an_old_claim("target", **PAGE),
    "responder_of": on_an_old_claim("target"),
    "history": on_an_old_claim("handle", **PAGE),
    "changes": first_page,
    "head": no_fields,
    "match": lambda s: {"pattern": s.old_pattern()},
    "ask": lambda s: {"pattern": s.old_pattern()},
    "why": on_an_old_claim("handle"),
    "sentex": on_an_old_claim("handle"),
    "strength_of": on_an_old_claim("target"),
    "sees": lambda s: {"context": CHANNEL, "other": s.other.context},
    "disputes": first_page,
    "argue": lambda s: {"sentence": s.old_claim()[2]},
    "disputed": lambda s: {"sentence": s.old_claim()[2]},
    "tally": on_an_old_claim("target"),
    "classification": on_an_old_claim("handle"),
    "held_by": first_page,
    "standing": first_page,
    "contradictions": first_page,
    "conflicts": first_page,
    "disputes_in": first_page,
    "conflict_candidates": first_page,
    "contested_conclusions": first_page,
    "convene": lambda s: {"channels": [CHANNEL, s.side_channel()], **PAGE},
    "claim": lambda s: {"sentence": s.sentence()},
    "say": lambda s: {"text": f"A note on {s.name()}."},
    "query": lambda s: {"question": f"Why {s.name()}?"},
    "answer": lambda s: {"target": s.old_question(), "content": s.name()},
    "endorse": lambda s: {"target": s.theirs()},
    "justify": lambda s: {"target": s.old(), "ground": s.name()},
    "dispute": lambda s: {"target": s.theirs(), "reason": "No."},
    "not_understood": lambda s: {"target": s.theirs()},
    "refuse": lambda s: {"target": s.theirs()},
    "vote": lambda s: {"target": s.theirs(), "stance": "for"},
    "revise": lambda s: {"target": s.mine(), "sentence": s.sentence()},
    "disregard": lambda s: {"target": s.mine()},
    "retract": lambda s: {"target": s.mine()},
    "withdraw_dispute": lambda s: {"target": s.me.dispute(s.theirs())},
    "batch": Scene.ten_claims,
    "preview": Scene.ten_claims,
    "temporal": Scene.dated_fact,
    "dispute_state": lambda s: {"dispute": s.disputed()},
    "rule": lambda s: {"upheld": s.disputed()},
    "resolve_by_majority": lambda s: {"target": s.voted_on()},
    "reopen": lambda s: {"dispute": s.disputed()},
    "register": lambda s: {"agent": AGENT, "display_name": s.name()},
    "assert": lambda s: {"sentence": s.sentence(), "context": CHANNEL},
    "retract_moves": Scene.brief_speaker,
    "load_speech_acts": no_fields,
    "grant": lambda s: {"principal": s.stranger(), "permissions": ["read"], "channel": CHANNEL},
    "revoke": lambda s: {"principal": s.principal()},
    "bind": lambda s: {"principal": s.stranger(), "agent": "Guest"},
    "unbind": lambda s: {"principal": s.principal(), "agent": "Guest"},
    "set_clearance": lambda s: {"principal": s.name("guest"), "level": "private"},
    "access": lambda s: {"principal": s.principal()},
    "principals": first_page,
    "audit": first_page,
    "classify": lambda s: {"handle": s.mine(), "level": "public"},
    "join": lambda s: {"agent": s.name(), "channel": CHANNEL},
    "notify": no_fields,
    "sweep_stale": no_fields,
}

USING_KIP = {
    "kip_readonly": Scene.belief,
    "kip": Scene.assertion,
    "capsule_export": Scene.selection,
    "capsule_verify": Scene.capsule,
    "capsule_describe": Scene.capsule,
    "capsule_quarantined": no_fields,
    "capsule_preview": Scene.capsule,
    "capsule_import": Scene.capsule,
    "capsule_release": Scene.quarantined,
    "capsule_discard": Scene.quarantined,
    "bind_concept": lambda s: {"concept": s.concept(), "agent": s.name()},
    "classify_element": lambda s: {"element": s.concept(), "level": "public"},
}
"""Timed only where KIP is attached, since the first of them would attach it."""

CASES = MOVES_AND_READS | USING_KIP

WHOLE_SCOPE = (
    "held_by", "standing", "contradictions", "conflicts", "disputes_in", "conflict_candidates",
    "contested_conclusions", "convene", "notify", "sweep_stale", "capsule_discard",
)  # fmt: skip
"""Those whose job grows with the store."""

FOR_THE_OWNER = ("join", "access", "capsule_release", "capsule_discard")
"""Beside those that need the permission to administer."""


def news(scene):
    cursor = scene.kb.head
    scene.theirs()
    return {"cursor": str(cursor)}


TOOL_CASES = {"wait_for_news": news, "read_move": on_an_old_claim("handle")}
"""For the tools that do not take the fields of their operation."""
