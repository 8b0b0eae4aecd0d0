"""Every KIP read answers a principal as it would if the secret had never been written."""

import json
import re
from datetime import UTC, datetime, timedelta
from difflib import unified_diff

import pytest

import koinii

MARK = "zebra"
SAYS = 'by: :me, mode: "stated", confidence: 0.9'


def conversation(kb, channel, names):
    """It uses the open words too, and before the open moves do."""
    where = kb.channel(channel)
    one, other = map(where.join, names)
    roots = [
        claim := one.claim("(port Web Zebra)", confidence=0.9),
        one.claim("(zebraLink Web Db)"),
        one.claim("(not (port Web Open))", confidence=0.9),
        one.claim("(part_of Db ZebraRack)"),
        question := one.query("Which zebra?"),
        old := one.say("An old zebra."),
    ]
    other.answer(question, "That zebra."), other.endorse(claim)
    other.dispute(claim, reason="No zebra."), one.revise(old, '(statement "A new zebra.")')
    return roots


def in_kip(run, actor):
    """A Concept takes the symbol Web, which the open moves will use."""
    return run(
        """MUTATE {
          CREATE CONCEPT ?web { TYPE "Thing" NAME "Web" SET ATTRIBUTES {note: "zebra web"} }
          CREATE CONCEPT ?z { TYPE "Person" NAME "Zebra" SET FIELDS {key: "zebra"}
                              SET STRUCTURAL { ("tags", ?web) } }
          CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "zebra_log", payload: "web zebra"} }
          CREATE ACTIVITY ?x { SET FIELDS {activity_class: "zebra_run", inputs: [?e]} }
          ASSERT ?a (?web, "timezone", "zebra time") {by: ACTOR, mode: "stated", evidence: ?e}
          ASSERT ?b (?z, "likes", ?web) {by: ACTOR, mode: "hypothetical"}
        }""".replace("ACTOR", actor)
    )["handles"]


def a_move_in_another_channel(kb, kip, member):
    conversation(kb, "CxOps", ("Zebra1", "Zebra2"))
    kb.register("Zebra1", trust=0.2)


def a_classified_move(kb, kip, member):
    for root in conversation(kb, "CxDeploy", ("Atlas", "Cyra")):
        kb.governance.classify(root, "secret")


def kip_by_the_owner(kb, kip, member):
    in_kip(kip, "?z")


def kip_in_another_channel(kb, kip, member):
    in_kip(member(kb, "Zebra1", "CxOps"), ":me")


def a_classified_element(kb, kip, member):
    insider = member(kb, "Cyra", "CxDeploy", "record_attributed_assertion")
    made = in_kip(insider, "?z")
    atlas, claim = kb.channel("CxDeploy").join("Atlas"), kip.nexus.claim_of(made["a"])
    atlas.dispute(claim, reason="Not zebra time."), atlas.endorse(claim)
    for name in ("web", "z", "e", "x"):
        kip.nexus.classify(made[name], "secret")


def a_classified_claim(kb, kip, member):
    insider = member(kb, "Cyra", "CxDeploy")
    kb.governance.set_clearance("cyra", "secret")
    made = insider(f'ASSERT ?a (:me, "timezone", "zebra time") {{{SAYS}}}')["handles"]
    kb.governance.classify(kip.nexus.claim_of(made["a"]), "secret")
    insider(f'ASSERT (:me, "timezone", "web zebra") {{{SAYS}}} SUPERSEDING :a')


ROUTES = [
    a_move_in_another_channel,
    a_classified_move,
    kip_by_the_owner,
    kip_in_another_channel,
    a_classified_element,
    a_classified_claim,
]
READS = [
    "FIND(?x) WHERE { ?x {} }",
    "FIND(?x) WHERE { ?x {state: ?any} }",
    'FIND(?x) WHERE { ?x {name: "Web"} }',
    'FIND(?x) WHERE { ?x {type: "Symbol", key: "Web"} }',
    'FIND(?x.name) WHERE { ?x {type: "Thing"} }',
    'FIND(?x.name) WHERE { ?x {type: "Symbol"} }',
    'FIND(?x.name) WHERE { ?x {type: "Statement"} }',
    "FIND(?p, ?s.name, ?r, ?o) WHERE { ?p (?s, ?r, ?o) }",
    "FIND(?a) WHERE { ?a ASSERTION {} }",
    "FIND(?e, ?e.governance) WHERE { ?e EVIDENCE {} }",
    "FIND(?x) WHERE { ?x ACTIVITY {} }",
    'FIND(?s.name, ?o.name) WHERE { STRUCTURAL (?s, "tags", ?o) }',
    "FIND(COUNT(?x)) WHERE { ?x {} }",
    'FIND(COUNT(?x)) WHERE { ?x {type: "Person"} }',
    "FIND(COUNT(?a)) WHERE { ?a ASSERTION {} }",
    "FIND(COUNT(?a)) WHERE { ?a ASSERTION {} FILTER(?a.confidence > 0.8) }",
    "FIND(?a.stance, COUNT(?a), MAX(?a.confidence)) WHERE { ?a ASSERTION {} }",
    'FIND(?o.name) WHERE { ({name: "Web"}, "part_of"{0,4}, ?o) }',
    'FIND(?x.name) WHERE { ?x {} NOT { (?x, "part_of", ?y) } }',
    'FIND(?x.name, ?o) WHERE { ?x {} OPTIONAL { (?x, "timezone", ?o) } }',
    'FIND(?x.name) WHERE { (?x, "likes", ?y) UNION { (?y, "port", ?x) } }',
    'FIND(?b) WHERE { ?p (?s, ?r, ?o) ?b BELIEF (?p) } WITH EPISTEMIC {explanation: "ledger", '
    "include_historical: true, include_hypothetical: true}",
    'FIND(?b) WHERE { ?w {name: "Web"} ?b BELIEF SLOT (?w, "port") }',
    'FIND(?b) WHERE { ?w {name: "Web"} ?b BELIEF SLOT (?w, "timezone") }',
    "FIND(?x) WHERE { ?x {} } AS OF SEQ :early",
    "FIND(?a) WHERE { ?a ASSERTION {} } AS OF SEQ :early",
    'SEARCH COGNITION "web"',
    'SEARCH COGNITION "open port"',
    'SEARCH CONCEPT "web" WITH TYPE "Thing"',
    'SEARCH ASSERTION "web db"',
    'SEARCH COGNITION "web" AS OF SEQ :early',
    "HISTORY SPACE",
    "CHANGES AFTER SEQ 0",
    "HISTORY ELEMENT :web",
    "LIST DEPENDENTS :web DEPTH 3",
    "LIST PREDICATES",
    "LIST TYPES",
    "LIST SCHEMA PACKAGES",
    "LIST SPACES",
    'DESCRIBE PRIMER MODE "full"',
    "DESCRIBE SCHEMA ENVIRONMENT",
    'DESCRIBE PACKAGE "kip://koinii/generic"',
    "DESCRIBE TRUST",
    "DESCRIBE ACCESS",
    "DESCRIBE TRANSACTION :secret_tx",
    'EXPORT CAPSULE ?x WHERE { ?x {} UNION { ?x ASSERTION {} } } WITH {closure: "referential", '
    "provenance_depth: 3, include_schema: true}",
    """PREVIEW KML "TRANSITION ?a TO \\"archived\\" WHERE { ?a ASSERTION {} }" """,
    """PREVIEW KML "UPDATE ?x SET ATTRIBUTES {seen: true} WHERE { ?x {type: \\"Person\\"} }" """,
]
# The secret's own words, guessed.
GUESSES = [
    'FIND(?x) WHERE { ?x {name: "Zebra"} }',
    'FIND(?x) WHERE { ?x {attributes: {note: "zebra web"}} }',
    'FIND(?p) WHERE { ?p (?s, "zebraLink", ?o) }',
    'FIND(?b) WHERE { ?w {name: "Web"} ?b BELIEF (?w, "timezone", "zebra time") }',
    'SEARCH COGNITION "zebra"',
    'SEARCH COGNITION "zebra web"',
    'DESCRIBE PREDICATE "zebraLink"',
    'DESCRIBE TRUST "Zebra1"',
    "HISTORY ELEMENT :guess",
    """VALIDATE KQL "FIND(?p) WHERE { ?p (?s, \\"zebraLink\\", ?o) }" """,
    """VALIDATE KML "ENSURE PROPOSITION (:guess, \\"likes\\", :web)" """,
]
PAGED = ["FIND(?x) WHERE { ?x {} }", "FIND(?a) WHERE { ?a ASSERTION {} }", "HISTORY SPACE"]
# Counters that all callers share, and the digests over them.
COUNTERS = re.compile(
    r"(^|_)(seq|tx|tx_id|cursor|token|digest|handle|koinii/lineage)$|environment_version"
)


class World:
    def __init__(self, kb, tick, route, kip_on, member):
        self.kip = kip = kip_on(kb)
        deploy = kb.channel("CxDeploy")
        atlas = deploy.join("Atlas")
        self.bot = bot = member(kb, "Boreas", "CxDeploy", "export", "update", "maintain")
        tick()
        atlas.claim("(ready Release Soon)"), deploy.join("Cyra").say("Hello.")
        tick()
        if route:
            route(kb, kip, member)
        self.early = kip("DESCRIBE SNAPSHOT")["space_seq"]
        tick()
        plain = atlas.claim("(port Web Open)", confidence=0.8)
        atlas.claim("(part_of Web Db)"), deploy.join("Cyra").endorse(plain)
        tick()
        self.web = bot('FIND(?w.id) WHERE { (?w, "port", ?o) }')[0]
        bot(
            f"""MUTATE {{
              CREATE CONCEPT ?al {{ TYPE "Person" NAME "Al" SET STRUCTURAL {{ ("tags", :web) }} }}
              CREATE EVIDENCE ?e {{ SET FIELDS {{evidence_class: "log", payload: "web is up"}} }}
              ASSERT (:web, "timezone", "UTC") {{{SAYS}, evidence: ?e}}
              ASSERT (?al, "likes", :web) {{{SAYS}}}
            }}""",
            web={"id": self.web},
        )
        self._labels = self._label_elements()
        secret_tx = f"kip:space:default#{self.early if route else 10**6}"
        guess = {"type": "Person", "key": "zebra"}
        self.parameters = {"early": self.early, "web": {"id": self.web}}
        self.parameters |= {"secret_tx": secret_tx, "guess": guess}

    def _label_elements(self):
        """Ids differ where the secret used some up, so each is replaced by what it names."""
        labels = {}
        for each in self.bot("FIND(?x) WHERE { ?x {state: ?any} }"):
            labels[each["id"]] = each["name"]
        for each in self.bot("FIND(?p) WHERE { ?p (?s, ?r, ?o) }"):
            tuple_ = str([each["subject"], each["predicate_ref"], each["object"]])
            labels[each["id"]] = re.sub(r"C-\d+", lambda found: labels[found[0]], tuple_)
        for kind in ("ASSERTION", "EVIDENCE"):
            ids = self.bot(f"FIND(?x.id) WHERE {{ ?x {kind} {{}} }}")
            labels |= {each: f"{kind} {place}" for place, each in enumerate(ids)}
        return labels

    def ask(self, nexus, command, **parameters):
        operation = {"command": command, "parameters": self.parameters | parameters}
        return nexus.execute({"kip": "2.0", "operations": [operation]})["results"][0]

    def pages(self, command):
        pages = [self.ask(self.bot.nexus, f"{command} LIMIT 2")]
        while cursor := pages[-1].get("next_cursor"):
            pages.append(self.ask(self.bot.nexus, f"{command} LIMIT 2 CURSOR :c", c=cursor))
        return [len(page["result"]) for page in pages], [r for p in pages for r in p["result"]]

    def lines(self, answer):
        return json.dumps(self.comparable(answer), indent=0).splitlines()

    def comparable(self, value):
        if isinstance(value, str):
            value = re.sub(r"(default#|sentexHandle )\d+", r"\1", value)
            return re.sub(r"\b[CPAEX]-\d+", lambda id_: self._labels.get(id_[0], "unseen"), value)
        if isinstance(value, list | tuple):
            return sorted(map(self.comparable, value), key=json.dumps)
        if isinstance(value, dict):
            kept = {name: each for name, each in value.items() if not COUNTERS.search(name)}
            if "packages" in kept:
                kept.pop("version", None)
            return {self.comparable(name): self.comparable(kept[name]) for name in sorted(kept)}
        return value


@pytest.fixture(params=ROUTES)
def worlds(request, kb, clock, kip_on, member):
    """One with the secret, and one without."""

    def build(on, route):
        clock.time = datetime(2026, 6, 1, tzinfo=UTC)
        return World(
            on, lambda: setattr(clock, "time", clock.time + timedelta(1)), route, kip_on, member
        )

    with koinii.open(clock=clock) as clean:
        yield build(kb, request.param), build(clean, None)


def test_every_read_is_as_if_the_secret_had_never_been_written(worlds):
    planted, clean = worlds
    told_the_owner = set()
    for command in READS + GUESSES:
        answers = [world.ask(world.bot.nexus, command) for world in worlds]
        differences = "\n".join(unified_diff(*map(World.lines, worlds, answers)))
        assert not differences, f"{command}\n{differences}"
        if command in READS:
            assert MARK not in json.dumps(answers[0]).lower(), command
            assert "error" not in answers[0] or ":secret_tx" in command, command
            if MARK in json.dumps(planted.ask(planted.kip.nexus, command)).lower():
                told_the_owner.add(command.split()[0].partition("(")[0])
    assert told_the_owner >= {"FIND", "SEARCH", "EXPORT"}
    for command in PAGED:
        assert planted.comparable(planted.pages(command)) == clean.comparable(clean.pages(command))


def test_moves_do_not_tell_what_kip_hides(worlds):
    planted, _ = worlds

    def all_of(kb):
        return str([kb.moves(), kb.match("?all"), kb.agents(), kb.channel("CxDeploy").members()])

    assert MARK in all_of(planted.kip.kb).lower()
    assert MARK not in all_of(planted.bot.view).lower()


def test_a_hidden_id_is_refused_as_an_unused_one_is(worlds):
    planted, _ = worlds
    every = "FIND(?x.id) WHERE { ?x {} UNION { ?x ASSERTION {} } UNION { ?x EVIDENCE {} } }"
    hidden = set(planted.kip(every)) - set(planted.bot(every))
    assert hidden
    for command in (
        "HISTORY ELEMENT :x",
        "LIST DEPENDENTS :x",
        "DESCRIBE ACCESS WITH {resource: :x}",
        'TRANSITION :x TO "archived"',
        'ENSURE PROPOSITION (:x, "likes", :web)',
        'PURGE :x CONFIRM "PURGE"',
    ):
        for each in hidden:
            unused = f"{each[0]}-9999"
            answers = [planted.ask(planted.bot.nexus, command, x=x) for x in (each, unused)]
            assert str(answers[0]).replace(each, unused) == str(answers[1])
