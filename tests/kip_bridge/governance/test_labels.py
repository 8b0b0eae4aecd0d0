"""Classification on both sides, legal holds, the audit trail and trust."""

import pytest

import koinii
from koinii.operations import Caller, run

ASSERT = 'ASSERT ?a (:alice, "timezone", "UTC") {by: :bob, mode: "stated", confidence: 0.9}'
ASSERTIONS = "FIND(?a.id) WHERE { ?a ASSERTION {} }"
SCORE = 'FIND(?b.status, ?b.support.score) WHERE { ?b BELIEF (:alice, "timezone", "UTC") }'


@pytest.mark.parametrize("what", ["claim", "a", "p", "alice", "bob"])
def test_a_claim_and_its_elements_are_hidden_together(kb, kip, what):
    kip(ASSERT), kip('ENSURE PROPOSITION ?p (:alice, "timezone", "UTC")')
    claim, cyra = kip.nexus.claim_of(kip.ids["a"]), kb.channel("CxCommons").join("Cyra")
    cyra.dispute(claim, reason="Not UTC."), cyra.endorse(claim)
    guest, view = kip.guest(), kb.acting_as("guest")
    seen = guest.run(ASSERTIONS), view.moves()

    def classify(level):
        if what == "claim":
            return kb.governance.classify(claim, level)
        return kip.nexus.classify(kip.ids[what], level)

    classify("secret")
    assert guest.run(ASSERTIONS) == view.moves() == [] and all(seen)
    assert what == "bob" or "UTC" not in str(guest.run("FIND(?p) WHERE { ?p (?s, ?r, ?o) }"))
    kb.governance.set_clearance("guest", "secret")
    assert guest.run(ASSERTIONS) == seen[0]
    kb.governance.set_clearance("guest", "internal")
    classify("internal")
    assert (guest.run(ASSERTIONS), view.moves()) == seen


def test_a_correction_is_as_secret_as_what_it_corrects(kb, kip):
    kip(ASSERT)
    guest = kip.guest(kip.ids["a"])
    kip(ASSERT.replace("UTC", "CET") + " SUPERSEDING :a")
    assert guest.run(ASSERTIONS) == kb.acting_as("guest").moves() == []


def test_an_assertion_on_a_classified_move_is_as_secret(kb, kip):
    handle = kb.channel("CxCommons").join("Cyra").claim("(password Prod Swordfish)")
    kb.governance.classify(handle, "secret")
    p = kip('FIND(?p.id) WHERE { ?p (?s, "password", ?o) }')[0]
    fields = '{proposition: :p, asserted_by: :bob, stance: "reject", mode: "stated"}'
    kip(f"CREATE ASSERTION ?a {{ SET FIELDS {fields} }}", p=p)
    assert kip.guest().run(ASSERTIONS) == kb.acting_as("guest").moves() == []
    with pytest.raises(koinii.KoiniiError, match=f"such as handle {handle}"):
        kip.nexus.classify(p, "public")


def test_a_hidden_word_appears_with_the_first_readable_move(kb, member):
    dune, cyra = kb.channel("CxOps").join("Dune"), kb.channel("CxDeploy").join("Cyra")
    atlas = member(kb, "Atlas", "CxDeploy")

    def known():
        predicates = [each["local_name"] for each in atlas("LIST PREDICATES")]
        return atlas('FIND(COUNT(?x)) WHERE { ?x {name: "Web"} }')[0], "port" in predicates

    for number in range(20):
        dune.claim(f"(port Web {number})")
        assert known() == (0, False)
    with kb.preview():
        cyra.claim("(port Web 80)")
        assert known() == (1, True)
    assert known() == (0, False)
    said = cyra.claim("(port Web 80)")
    assert known() == (1, True)
    kb.governance.classify(said, "secret")
    assert known() == (0, False)


def test_a_restricted_read_does_not_grow_with_the_knowledge_base(member, monkeypatch):
    def rows_read(size):
        with koinii.open() as kb:
            atlas = member(kb, "Atlas", "CxDeploy")
            for channel, name in (("CxOps", "Dune"), ("CxDeploy", "Cyra")):
                agent = kb.channel(channel).join(name)
                with kb.transaction():
                    for number in range(size):
                        agent.claim(f"(port Web{number} Open)")
            counts, rows = [], kb.engine.store.rows

            def counting(*arguments):
                counts.append(len(found := rows(*arguments)))
                return found

            monkeypatch.setattr(kb.engine.store, "rows", counting)
            slot = 'FIND(?b.status) WHERE { ?w {name: "Web7"} ?b BELIEF SLOT (?w, "port") }'
            assert atlas(slot) == ["uncertain"]
            return len(counts), sum(counts)

    assert rows_read(20) == rows_read(200)


def test_hidden_evidence_is_not_cited(kip):
    kip('CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "log", payload: "x"} }')
    kip(ASSERT.replace("}", ", evidence: :e}"))
    guest = kip.guest(kip.ids["e"])
    ledger = "FIND(?a, ?a.governance, ?b) WHERE { ?a ASSERTION {proposition: ?p} ?b BELIEF (?p) } "
    ledger += 'WITH EPISTEMIC {explanation: "ledger"}'
    assert "E-1" in str(kip(ledger)) and "E-1" not in str(guest.run(ledger))
    assert guest.run(ASSERTIONS) == ["A-1"]


def test_the_owners_calls_are_operations(kb, kip):
    owner, alice = Caller.owner(kb), kip.ids["alice"]
    run(owner, {"op": "classify_element", "element": alice, "level": "private"})
    run(owner, {"op": "bind_concept", "concept": kip.ids["bob"], "agent": "Boreas"})
    kip(ASSERT)
    assert kip.read("alice", ".governance.classification") == "private"
    assert kb.match("(timezone ?x ?y)")[0].creator == "Boreas"
    assert kb.governance.audit()[0][2:] == (None, "classify", alice, "private")


def test_a_hold_blocks_every_purge_until_it_is_lifted(kb, kip, member):
    keeper = member(kb, "Keeper", "CxCommons", "legal_hold", "purge")
    keeper.ids["tea"] = tea = kip.ids["tea"]
    purge = 'PURGE :tea CONFIRM "PURGE"'
    keeper("SET RETENTION :tea {legal_hold: true}")
    kip.refuses("LegalHoldConflict", purge)
    assert keeper.refused(purge).code == "LegalHoldConflict"
    kip("SET RETENTION :tea {legal_hold: false}")
    keeper("PREVIEW KML :purge", purge=purge), keeper(purge)
    assert [entry[2:] for entry in kb.governance.audit() if entry.subject == tea] == [
        ("keeper", "legal hold", tea, "placed"),
        (None, "legal hold", tea, "lifted"),
        ("keeper", "purge", tea, "element"),
    ]


def test_a_held_assertion_is_not_erased_through_its_words(kip):
    kip(ASSERT), kip("SET RETENTION :a {legal_hold: true}")
    cascade = 'PURGE :alice REFERENCE POLICY "{}" CONFIRM "PURGE"'
    for policy in ("authorized_cascade", "tombstone_reference"):
        kip.refuses("LegalHoldConflict", cascade.format(policy))


def test_trust_weighs_belief(kb, kip):
    kip.nexus.bind(kip.ids["bob"], "Boreas")
    kip(ASSERT)
    kb.register("Boreas", display_name="Boreas the Bold")
    assert kip(SCORE) == [["accepted", 0.9]] and kip("DESCRIBE TRUST")["trust_version"] == "0"
    kb.register("Boreas", trust=0.5)
    assert kip(SCORE) == [["uncertain", 0.45]]
    described = kip("DESCRIBE TRUST :bob", bob=kip.ids["bob"])
    actor = {"id": kip.ids["bob"]}
    assert described["records"] == [{"agent": "Boreas", "actor": actor, "weight": 0.5}]
    basis = kip(SCORE.replace("?b.status, ?b.support.score", "?b.basis"))[0]
    assert basis["trust_version"] == described["trust_version"] != "0"
    kb.register("Boreas", trust=1)
    assert kip(SCORE) == [["accepted", 0.9]]
