"""Mixed writes, each one commit, that a seed decides. Faults are injected while they run."""

import random
from datetime import UTC, datetime
from itertools import count

import kip_bridge
import koinii
from contexts.purge import purge

NOW = datetime(2026, 6, 1, tzinfo=UTC)
PACKAGE = {
    "format": "KIP-Schema-Package",
    "manifest": {"package_id": "kip://example/people", "version": "1.0.0"},
    "definitions": {"predicates": {"timezone": {"functional": True}}},
}
ASSERT = 'ASSERT ?a (:who, "timezone", :zone) { by: :who, mode: "stated" }'
_TABLES = (
    "sentexes", "mentions", "predicates", "revisions", "supports", "premises", "direct_supports",
    "agents", "owners", "seats", "grants", "kip_concepts", "kip_propositions", "kip_assertions",
    "kip_pairs", "kip_symbols", "kip_transactions", "kip_texts", "commits",
)  # fmt: skip


def open_kb(location=None, **options):
    return koinii.open(location, clock=lambda: NOW, **options)


def contents(kb):
    """All that is stored, to compare two knowledge bases that took the same steps."""
    store = kb.engine.store
    with kb.engine.reading:
        there = store.names()
        found = {name: store.rows(f"SELECT * FROM {name}") for name in _TABLES if name in there}
    found["commits"] = [row[:3] for row in found["commits"]]
    return {name: sorted(rows, key=repr) for name, rows in found.items()}


class Writer:
    """`step()` makes the next write, and returns its kind. It is one commit or none."""

    def __init__(self, kb, seed):
        self.kb, self.random, self.numbers = kb, random.Random(seed), count()
        self.agents, self.claims, self.people, self.nexus = [], [], [], None

    def step(self, kind=None):
        kinds = ["claim"] * 3 + ["reply", "transaction", "cascade", "rule", "defeat", "revise"]
        kinds += ["kip", "supersede", "purge", "refused"]
        kind = kind or self.random.choice(kinds)
        if not self.agents:
            kind = "join"
        elif not self.claims:
            kind = "claim"
        elif kind == "supersede" and not self.people:
            kind = "kip"
        getattr(self, "_" + kind)()
        return kind

    def _join(self):
        with self.kb.transaction():
            channel = self.kb.channel("CxDeploy")
            self.agents = [channel.join(name) for name in ("Atlas", "Boreas", "Cyra")]

    def _sentence(self):
        return f"(uses Host{next(self.numbers)} Disk{self.random.randrange(3)} Now)"

    def _claim(self):
        agent = self.random.choice(self.agents)
        self.claims.append((agent, agent.claim(self._sentence())))

    def _take_claim(self):
        return self.claims.pop(self.random.randrange(len(self.claims)))

    def _reply(self):
        self.random.choice(self.agents).justify(self.claims[-1][1], f"See {next(self.numbers)}.")

    def _transaction(self):
        with self.kb.transaction():
            for _ in range(self.random.choice([2, 5, 40])):
                self._claim()
                self._reply()
            author, claim = self.claims[-1]
            next(agent for agent in self.agents if agent is not author).dispute(claim, "No.")

    def _cascade(self):
        agent, claim = self._take_claim()
        agent.retract(claim)

    def _revise(self):
        agent, claim = self._take_claim()
        self.claims.append((agent, agent.revise(claim, self._sentence())))

    def _rule(self):
        disk = self.random.randrange(3)
        rule = f"(implies (uses ?host Disk{disk} ?when) (needs{next(self.numbers)} ?host))"
        self.kb.assert_(rule, "CxDeploy")

    def _defeat(self):
        text = self.kb.sentex(self._take_claim()[1]).text
        self.kb.assert_(f"(not {text})", "CxDeploy", strength="monotonic", valid_from="2026-01-01")

    def _kip(self):
        with self.kb.transaction():
            if self.nexus is None:
                self.nexus = kip_bridge.Nexus(self.kb)
                self.nexus.install_package(PACKAGE)
            name = f"Person{next(self.numbers)}"
            made = self.nexus.run('CREATE CONCEPT ?p { TYPE "Person" NAME :name }', name=name)
            who = {"id": made["handles"]["p"]}
            self.people.append((who, self.nexus.run(ASSERT, who=who, zone="+01")["handles"]["a"]))

    def _supersede(self):
        who, old = self.people.pop()
        self.nexus.run(f"{ASSERT} SUPERSEDING :old", who=who, zone="+02", old=old)

    def _purge(self):
        claim = self._take_claim()[1]
        if self.nexus is None:
            with self.kb.transaction():
                purge(self.kb.engine, [claim])
        else:
            command = 'PURGE :a REFERENCE POLICY "authorized_cascade" CONFIRM "PURGE"'
            self.nexus.run(command, a=self.nexus.assertions_of(claim)[0])

    def _refused(self):
        try:
            with self.kb.transaction():
                self.agents[0].claim(self._sentence())
                self.agents[0].endorse(10**9)
        except koinii.KoiniiError as error:
            if error.code != "not-found":
                raise
