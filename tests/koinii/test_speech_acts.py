import pytest

import koinii
from koinii import Symbol
from koinii import speech_acts as acts


@pytest.fixture(autouse=True)
def _joined(kb):
    for agent in ("AgentAtlas", "AgentBoreas"):
        acts.speaker_context(kb, "CxDeploy", agent)


@pytest.fixture
def claim(kb):
    return acts.assert_claim(kb, "AgentAtlas", "(usesDatabase Prod Postgres)")


def stored(kb, handle):
    sentex = kb.sentex(handle)
    return sentex.text, sentex.context, sentex.creator


def test_each_act_has_its_shape_context_and_creator(kb, claim):
    question = acts.pose_query(kb, "AgentAtlas", Symbol("WhichVersion"))
    assert stored(kb, claim) == ("(usesDatabase Prod Postgres)", "CxAtlas", "AgentAtlas")
    assert stored(kb, question)[0] == "(queries AgentAtlas WhichVersion)"
    target = f"(sentexHandle {claim})"
    replies = {
        acts.answer(
            kb, "Boreas", 16, question
        ): f"(answers AgentBoreas 16 (sentexHandle {question}))",
        acts.endorse(kb, "Boreas", claim): f"(endorses AgentBoreas {target})",
        acts.justify(
            kb, "Boreas", "I looked", claim
        ): f'(justifies AgentBoreas "I looked" {target})',
        acts.dispute(kb, "Boreas", claim): f"(disputes AgentBoreas {target})",
        acts.not_understood(kb, "Boreas", claim): f"(notUnderstood AgentBoreas {target})",
        acts.refuse(kb, "Boreas", claim): f"(refuse AgentBoreas {target})",
    }
    for handle, text in replies.items():
        assert stored(kb, handle) == (text, "CxBoreas", "AgentBoreas")
        assert acts.responder_of(kb, handle) == "AgentBoreas"


def test_content_given_as_text_is_never_parsed(kb):
    text = '") (sentexHandle 1) ?x \\ \0 ; ('
    question = acts.pose_query(kb, "Atlas", text)
    assert kb.sentex(question).sentence[2] == text
    assert kb.sentex(question).sentence.handles == ()


def test_the_first_writer_stays_the_creator(kb):
    handle = acts.assert_claim(kb, "Atlas", "(p a)", "CxDeploy")
    assert acts.assert_claim(kb, "Boreas", "(p a)", "CxDeploy", confidence=0.1) == handle
    assert (kb.sentex(handle).creator, kb.sentex(handle).confidence) == ("AgentAtlas", None)


def test_a_channel_reads_the_replies_that_it_sees(kb, claim):
    acts.endorse(kb, "Boreas", claim), acts.endorse(kb, "Outsider", claim)
    assert len(acts.endorsements_of(kb, claim)) == 2
    assert [s.creator for s in acts.endorsements_of(kb, claim, "CxDeploy")] == ["AgentBoreas"]
    assert acts.endorsements_of(kb, claim, "CxDeploy", exact=True) == []


def test_a_dispute_is_one_commit_and_derives_contested(kb, claim):
    before = kb.head
    acts.dispute(kb, "Boreas", claim)
    assert kb.head == before + 1
    assert [s.context for s in kb.match(f"(contested (sentexHandle {claim}))")] == ["CxBoreas"]
    assert [clash.first.handle for clash in kb.contradictions()] == [claim]


def test_retraction_reports_all_that_went(kb, claim):
    endorsement = acts.endorse(kb, "Boreas", claim)
    nested = acts.justify(kb, "Atlas", "Thanks", endorsement)
    dispute = acts.dispute(kb, "Boreas", claim)
    error = acts.refuse(kb, "Boreas", claim)
    report = acts.retract_move(kb, claim)
    assert {sentex.handle for sentex in report.swept} == {endorsement, nested, dispute}
    assert [s.predicate for s in report.removed if s.removal == "unsupported"] == ["contested"]
    assert acts.responder_of(kb, claim) is None
    assert kb.sentex(error) and kb.match("(not (usesDatabase Prod Postgres))")


def test_the_cascade_follows_the_stored_marks(kb, claim):
    endorsement = acts.endorse(kb, "Boreas", claim)
    bookmark = acts.assert_claim(kb, "Boreas", f"(bookmarks [(sentexHandle {claim})] Later)")
    kb.retract(kb.match("(targetFollowingPredicate endorses)")[0].handle)
    kb.assert_("(targetFollowingPredicate bookmarks)", "CxSpeechActs")
    assert kb.retract(claim).handles == [claim, bookmark]
    assert kb.sentex(endorsement)


def test_a_10000_deep_chain_reads_and_retracts(kb, claim):
    last = claim
    with kb.transaction():
        for _ in range(10_000):
            last = acts.endorse(kb, "Boreas", last)
    assert kb.thread(claim)[-1].depth == 10_000
    assert len(kb.retract(claim).removed) == 10_001
    assert kb.match("(endorses ?agent ?target)") == []


def test_a_reply_needs_a_live_target(kb, claim, refused):
    refused("not-a-question", acts.answer, kb, "Boreas", "Yes", claim)
    kb.retract(claim)
    for reply in (acts.endorse, acts.dispute):
        refused("retracted", reply, kb, "Boreas", claim)
        for missing in (9999, 0, -1, 2**70):
            refused("not-found", reply, kb, "Boreas", missing)
    refused("retracted", kb.assert_, f"(endorses Boreas (sentexHandle {claim}))", "CxBoreas")
    refused("retracted", kb.retract, claim)
    refused("not-found", acts.refuse, kb, "Boreas", 9999)
    assert acts.not_understood(kb, "Boreas", claim)


@pytest.mark.parametrize("handle", ["7", 7.0, None, True])
def test_a_handle_is_an_integer(kb, refused, handle):
    refused("bad-input", acts.endorse, kb, "Boreas", handle)
    refused("bad-input", kb.retract, handle)


def test_a_derived_sentex_cannot_be_retracted(kb, claim, refused):
    acts.dispute(kb, "Boreas", claim)
    refused("not-asserted", kb.retract, kb.match("(contested ?t)")[0].handle)


def test_ill_formed_writes_are_refused(kb, refused):
    refused("not-ground", acts.assert_claim, kb, "Atlas", "(p ?x)")
    refused("arity", acts.assert_claim, kb, "Atlas", "(endorses Atlas)")
    refused("naming", acts.assert_claim, kb, "Atlas", "(p a)", "Deploy")
    refused("naming", acts.assert_claim, kb, " ", "(p a)")
    refused("reserved", kb.assert_, "(p a)", "CxSystemKip")
    refused("not-well-formed", kb.assert_, "(and (p a) (p b))", "CxA")
    refused("bad-input", kb.assert_, "(p a)", "CxA", strength="certain")
    for confidence in (1.5, -0.1, float("nan"), "high", True):
        refused("bad-input", acts.assert_claim, kb, "Atlas", "(p a)", confidence=confidence)
    refused("bad-input", acts.assert_claim, kb, "Atlas", "(p a)", creator="Boreas")
    refused("bad-input", koinii.cite)


def test_a_variable_for_the_context_reads_everywhere(kb, claim):
    question = acts.pose_query(kb, "AgentAtlas", "Why?")
    answer = acts.answer(kb, "AgentBoreas", "Cost.", question)
    endorsement = acts.endorse(kb, "AgentBoreas", claim)
    assert [found.handle for found in acts.answers_to(kb, question, "?ctx")] == [answer]
    assert [found.handle for found in acts.endorsements_of(kb, claim, "?ctx")] == [endorsement]
