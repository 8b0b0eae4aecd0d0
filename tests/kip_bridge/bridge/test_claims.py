"""From KIP to speech acts."""

import pytest

import koinii
from kip_bridge.bridge import predicates
from koinii import vocabulary

LIKES = "(likes ?who ?what)"
ASSERT_TEA = 'ASSERT ?again (:alice, "likes", :tea) {by: :alice, mode: "stated"}'
UNTIL_MAY = ', valid: {from: "2020-01-01T00:00:00.000Z", until: "2026-05-01T00:00:00.000Z"}'


def test_an_assertion_is_a_claim_of_its_actor_in_the_commons(kb, kip, commons, asserts):
    before = kb.head
    claim = asserts("a", more=", confidence: 0.9")
    assert kb.head == before + 1
    (found,) = commons.match(LIKES)
    assert (found.handle, found.text) == (claim, "(likes alice tea)")
    assert (found.creator, found.confidence) == ("Alice (C-1)", 0.9)
    assert commons.members() == ["Alice (C-1)"]
    assert kip.nexus.assertions_of(claim) == ["A-1"]
    assert kip("FIND(COUNT(?a)) WHERE { ?a ASSERTION {} }") == [1]


def test_a_proposition_and_an_uncertain_stance_claim_nothing(kb, kip, asserts):
    kip('ENSURE PROPOSITION ?p (:bob, "likes", :tea)')
    assert asserts("a", more=', stance: "uncertain"') is None
    assert kb.match(LIKES) == []


def test_a_rejection_disputes(commons, asserts):
    asserts("a")
    denial = asserts("b", more=', stance: "reject"', by="bob")
    assert commons.kb.sentex(denial).text == "(not (likes alice tea))"
    assert commons.disputed("(likes alice tea)")


def test_a_claim_stands_while_either_assertion_is_active(kb, kip, commons, asserts):
    claim = asserts("a")
    assert asserts("b", more=", confidence: 0.4") == claim
    asserts("c", more=", confidence: 0.9")
    kip('TRANSITION :c TO "retracted"')
    assert kb.sentex(claim).confidence == 0.4
    reply = commons.join("Dana").endorse(claim)
    kip('TRANSITION :a TO "retracted"')
    assert kb.sentex(reply) and kip.nexus.assertions_of(claim) == ["A-2"]
    assert kip.nexus.claim_of("A-1") is None
    kip('TRANSITION :b TO "retracted"')
    assert kb.sentex(claim) is kb.sentex(reply) is None
    assert kb.history(claim)[-1].sentex.removal == "retracted"


@pytest.mark.parametrize(
    ("mode", "more"),
    [("hypothetical", ""), ("predicted", ""), ("imported", ""), ("stated", "scoped")],
)
def test_side_claims_never_read_as_current(kb, kip, commons, asserts, mode, more):
    if more:
        kip(
            'MUTATE { ENSURE PROPOSITION ?p (:alice, "likes", :tea) CREATE ASSERTION ?a { SET '
            'FIELDS {proposition: ?p, asserted_by: :alice, stance: "support", mode: "stated", '
            "context_refs: [:coffee]} } }"
        )
    else:
        asserts("a", mode=mode)
    claim = kb.sentex(kip.nexus.claim_of("A-1"))
    assert claim.text == "(likes alice tea)" and not claim.is_move
    assert commons.match(LIKES) == kb.held_by(claim.creator) == kb.moves() == []
    kb.retract(claim.handle)
    assert kip.read("a", ".lifecycle.status") == "retracted"


def test_supersession_sweeps_replies_and_links_the_records(kb, kip, commons, asserts, element):
    old = asserts("a")
    reply = commons.join("Dana").endorse(old)
    new = asserts("b", '(:alice, "likes", :coffee)', after="SUPERSEDING :a")
    assert [s.handle for s in commons.match(LIKES)] == [new]
    assert kb.history(old)[-1].sentex.removal == "superseded"
    assert kb.sentex(reply) is None
    swept = element("A-2")
    assert (swept["_system"]["state"], swept["lifecycle"]["status"]) == ("archived", "active")
    (link,) = kb.match("(supersedes ?new ?old)")
    newer, older = (kb.sentex(handle).text for handle in link.sentence.handles)
    assert "A-3" in newer[:30] and "A-1" in older[:30]
    _, by_newer, by_older = link.sentence
    assert kb.match(f"(supersedes {by_newer} ?old)") == [link]
    assert kb.match(f"(supersedes ?new {by_older})") == [link]
    assert kb.check().ok


@pytest.mark.parametrize("statements", [1, 2])
def test_closing_a_period_keeps_the_replies(kb, kip, commons, asserts, mirror, statements):
    claim = asserts("a")
    reply = commons.join("Dana").endorse(claim)
    asserts("b", more=UNTIL_MAY, after="SUPERSEDING :a" if statements == 1 else "")
    if statements == 2:
        kip('TRANSITION :a TO "superseded" BY :b')
    assert kip.nexus.claim_of(kip.ids["b"]) == claim and kb.sentex(reply)
    assert commons.match(LIKES) == []
    assert [s.handle for s in commons.match(LIKES, at="2026-04-01")] == [claim]
    assert mirror(reply)["valid_time"]["until"] == "2026-05-01T00:00:00.000Z"


def test_closing_the_period_of_a_move(kb, kip, deploy, atlas, boreas, asserts):
    kip.nexus.bind("C-1", "Atlas")
    claim = atlas.claim("(likes alice tea)")
    reply = boreas.justify(claim, "She said so.")
    kip.ids["a"] = kip.nexus.assertions_of(claim)[0]
    assert asserts("b", more=UNTIL_MAY, after="SUPERSEDING :a") == claim
    assert kb.sentex(reply) and deploy.match(LIKES) == []
    assert len(deploy.match(LIKES, at="2026-04-01")) == 1


def test_an_atomic_batch_cascades_on_its_net_effect(kb, kip, commons, asserts):
    claim = asserts("a")
    reply = commons.join("Dana").endorse(claim)
    response = kip.send('TRANSITION :a TO "retracted"', ASSERT_TEA, execution={"mode": "atomic"})
    assert response["status"] == "succeeded"
    assert kb.sentex(reply) and [s.handle for s in commons.match(LIKES)] == [claim]


@pytest.mark.parametrize("restored", [True, False])
def test_so_does_a_transaction(kb, kip, commons, asserts, restored):
    claim = asserts("a")
    reply = commons.join("Dana").endorse(claim)
    with kb.transaction():
        kip('TRANSITION :a TO "retracted"')
        assert commons.match(LIKES) == []
        if restored:
            kip(ASSERT_TEA)
    assert bool(kb.sentex(claim)) == bool(kb.sentex(reply)) == restored
    assert len(commons.match(LIKES)) == restored


@pytest.mark.parametrize("state", ["archived", "tombstoned"])
@pytest.mark.parametrize("origin", ["kip", "move"])
def test_archiving_hides_without_a_cascade(kb, kip, commons, asserts, state, origin):
    claim = asserts("a") if origin == "kip" else commons.join("Eli").claim("(likes alice tea)")
    reply = commons.join("Dana").endorse(claim)
    kip('TRANSITION "A-1" TO :state', state=state)
    if state == "archived":
        kip('SET RETENTION "A-1" {retention_class: "standard"}')
    assert commons.match(LIKES) == [] and kb.sentex(claim) and kb.sentex(reply)


def test_any_update_keeps_the_claim(kb, kip, asserts):
    claim = asserts("a")
    kip('SET RETENTION :a {retention_class: "standard"}')
    assert kb.sentex(claim).believed and len(kb.history(claim)) == 1


@pytest.mark.parametrize("how", ["kb", "agent", "retract_moves", "revise"])
def test_retracting_the_claim_retracts_its_assertions(kb, kip, commons, asserts, how):
    kip.nexus.bind("C-1", "Atlas")
    claim, _ = asserts("a"), asserts("b")
    atlas, reply = commons.join("Atlas"), commons.join("Dana").endorse(claim)
    {
        "kb": lambda: kb.retract(claim),
        "agent": lambda: atlas.retract(claim),
        "retract_moves": lambda: kb.retract_moves(agent="Atlas"),
        "revise": lambda: atlas.revise(claim, "(likes alice coffee)"),
    }[how]()
    assert kb.sentex(claim) is kb.sentex(reply) is None
    status = "superseded" if how == "revise" else "retracted"
    assert [kip.read(name, ".lifecycle.status") for name in "ab"] == [status, status]


def test_a_claim_that_also_follows_outlives_its_assertion(kb, kip, asserts):
    claim = asserts("a")
    context = kb.sentex(claim).context
    kb.assert_("(implies (drinks ?x ?y) (likes ?x ?y))", context)
    kb.assert_("(drinks alice tea)", context)
    kb.retract(claim)
    assert kb.sentex(claim) and kip.read("a", ".lifecycle.status") == "retracted"


def test_a_namesake_never_speaks_for_an_agent(kb, kip, commons, atlas, asserts, refused):
    kip('CREATE CONCEPT ?atlas { TYPE "Person" NAME "Atlas" }')
    claim = kb.sentex(asserts("a", '(:atlas, "likes", :tea)', by="atlas"))
    assert claim.text == "(likes Atlas-C6 tea)"
    assert claim.creator != "Atlas" and claim.context != atlas.context
    assert kb.held_by("Atlas") == []
    refused("not-own-move", commons.join("Atlas").retract, claim.handle)


def test_binding(kb, kip, atlas, asserts, refused):
    atlas.claim("(likes alice tea)", confidence=0.6)
    kip.nexus.bind("C-1", "AgentAtlas")
    assert kb.sentex(asserts("a", more=", confidence: 0.6")).creator == "Atlas"
    assert kip('FIND(?b.support.score) WHERE { ?b BELIEF (:alice, "likes", :tea) }') == [0.6]
    refused("IdentityConflict", kip.nexus.bind, "C-1", "Boreas")
    refused("IdentityConflict", kip.nexus.bind, "C-2", "Atlas")
    refused("NotFoundOrNotVisible", kip.nexus.bind, "C-99", "Boreas")


def test_an_agent_may_have_the_name_of_the_commons(kb, deploy, asserts):
    deploy.join("Commons")
    claim = asserts("a")
    assert [s.handle for s in kb.match(LIKES, "CxCommons2")] == [claim]


def test_symbols_are_readable_and_stay(kb, kip, asserts):
    symbols = []
    for name in ("Dark mode", "Dark mode", "?x", "nil", "42", "東京", "a) (b"):
        kip('CREATE CONCEPT ?it { TYPE "Thing" NAME :name }', name=name)
        kip('UPDATE :it SET FIELDS {name: "Renamed"}')
        symbols.append(str(kb.sentex(asserts("a", '(:alice, "likes", :it)')).sentence[2]))
    assert symbols == ["DarkMode", "DarkMode-C7", "X", "Nil", "Thing-C10", "東京", "AB"]


def test_the_reserved_predicates_are_koiniis():
    assert vocabulary.RESERVED <= predicates.RESERVED


def test_no_predicate_or_value_forges_anything(kb, kip, asserts):
    names = ["endorses", "implies", "genlCx", "not", "statement", "sentexHandle", "nil", "likes"]
    asserts("first")
    kip.nexus.install_package(
        {
            "format": "KIP-Schema-Package",
            "manifest": {"package_id": "kip://test/sly", "version": "1.0.0"},
            "definitions": {"predicates": {name: {} for name in names}},
        }
    )
    for name in names:
        what = f'(:alice, "kip://test/sly@1.0.0/{name}", "(sentexHandle 1) ?x")'
        sentence = kb.sentex(asserts("a", what)).sentence
        assert str(sentence[0]).startswith("kip/") and sentence.ground and not sentence.handles


def test_rollback_and_preview_leave_nothing(kb, kip, commons, asserts):
    kip("PREVIEW KML :command", command='ASSERT ("C-2", "likes", "x") {by: "C-2", mode: "stated"}')
    claim = asserts("a")
    kip("PREVIEW KML :command", command='TRANSITION "A-1" TO "retracted"')
    with kb.transaction():
        with pytest.raises(koinii.KoiniiError), kb.transaction():
            kip('TRANSITION :a TO "retracted"')
            asserts("b", by="carol")
            kb.retract(10**6)
        commons.join("Dana")
    assert [s.handle for s in commons.match(LIKES)] == [claim]
    assert commons.members() == ["Alice (C-1)", "Dana"]


def test_an_actor_writes_where_it_was_last_seated(kb, kip, commons, atlas, asserts):
    kip.nexus.bind(kip.ids["alice"], "Atlas")
    assert kb.sentex(asserts("a")).context == "CxAtlasInCommons"
    commons.join("Atlas", share=True)
    assert kb.sentex(asserts("b", '(:alice, "likes", :alice)')).context == "CxAtlas"


def test_a_reply_to_a_record_goes_when_the_record_is_replaced(kb, kip, asserts):
    asserts("a")
    with kb.engine.reading:
        record = kip.nexus.space.snapshot().record_of(kip.ids["a"])
    reply = kb.assert_(f"(endorses Cyra (sentexHandle {record}))", "CxCyra")
    kip('TRANSITION :a TO "archived"')
    assert kb.sentex(record) is None
    assert kb.sentex(reply) is None
