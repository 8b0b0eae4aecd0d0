import gc

import pytest

from koinii import cite

UP = "(up Prod)"


@pytest.fixture
def labels(deploy):
    def of(*handles, **when):
        standing = deploy.standing(**when)
        return [standing[handle].label for handle in handles]

    return of


def rebuttal(kb, dispute):
    return kb.thread(dispute)[1].handle


def test_claims_and_answers_have_a_standing_and_other_moves_none(kb, deploy, atlas, boreas):
    claim, question = atlas.claim(UP), atlas.query("Which version?")
    answer = boreas.answer(question, "16")
    boreas.endorse(claim)
    kb.channel("CxOther").join("Cyra").claim("(not (up Prod))")
    head = kb.head
    standing = deploy.standing()
    assert list(standing) == [claim, answer]
    assert standing[claim] == (kb.sentex(claim), "accepted", "Nobody opposes it.", ())
    assert kb.head == head
    assert gc.isenabled()


def test_a_bare_dispute_is_a_stand_off_whatever_the_votes(kb, deploy, atlas, boreas, cyra):
    claim = atlas.claim(UP)
    denial = rebuttal(kb, cyra.dispute(claim))
    boreas.endorse(claim)
    boreas.vote(claim, "for")
    standing = deploy.standing()
    assert (standing[claim].label, standing[claim].because) == ("undecided", (denial,))
    assert (standing[denial].label, standing[denial].because) == ("undecided", (claim,))


def test_a_reason_serves_all_who_hold_the_sentence(atlas, boreas, cyra, labels):
    claims = atlas.claim(UP), boreas.claim(UP)
    cyra.dispute(claims[0], "It timed out.")
    assert labels(*claims) == ["rejected"] * 2
    boreas.justify(claims[1], "I pinged it.")
    assert labels(*claims) == ["undecided"] * 2


def test_a_justification_stands_only_as_well_as_what_it_cites(deploy, atlas, cyra, labels):
    claim, ground = atlas.claim(UP), cyra.say("The probe failed.")
    cyra.dispute(claim, {"see": [cite(ground)]})
    assert labels(claim) == ["rejected"]
    challenge = atlas.dispute(ground)
    assert labels(claim, ground) == ["undecided"] * 2
    assert ground in deploy.standing()[claim].because
    atlas.justify(claim, "I pinged it.")
    atlas.justify(challenge, "The probe was off.")
    assert labels(claim, ground) == ["accepted", "rejected"]


def test_a_handle_inside_text_cites_nothing(atlas, cyra, labels):
    claim, ground = atlas.claim(UP), cyra.say("The probe failed.")
    atlas.dispute(ground, "It was off.")
    cyra.dispute(claim, f'Not \\" (sentexHandle {ground}))')
    assert labels(claim) == ["rejected"]


def test_a_rejected_justification_falls(atlas, cyra, labels):
    claim = atlas.claim(UP)
    reason = atlas.justify(claim, "I pinged it.")
    cyra.dispute(claim, "It timed out.")
    cyra.dispute(reason, "You pinged staging.")
    assert labels(claim) == ["rejected"]


def test_a_dispute_outlasts_its_rebuttal(kb, deploy, atlas, cyra, labels):
    claim = atlas.claim(UP)
    dispute = cyra.dispute(claim, "It timed out.")
    cyra.retract(rebuttal(kb, dispute))
    assert deploy.standing()[claim][1::2] == ("undecided", (dispute,))
    cyra.justify(dispute, "It timed out again.")
    assert labels(claim) == ["rejected"]


def test_disputing_a_dispute_argues_for_the_claim(atlas, boreas, cyra, labels):
    claim = atlas.claim(UP)
    boreas.dispute(cyra.dispute(claim), "I pinged it.")
    assert labels(claim) == ["accepted"]


def test_a_ruling_rejects_the_other_side_until_it_is_retracted(kb, deploy, atlas, cyra, labels):
    claim = atlas.claim(UP)
    denial = rebuttal(kb, cyra.dispute(claim, "It timed out."))
    other = atlas.claim("(safe Prod)")
    cyra.dispute(other, cite(denial))
    ruling = deploy.rule("Dana", claim, upheld=claim).handle
    assert labels(claim, ruling, other) == ["accepted", "accepted", "undecided"]
    assert deploy.standing()[denial][1::2] == ("rejected", (ruling,))
    ruled = kb.head
    kb.retract(ruling)
    assert labels(claim, denial, other) == ["rejected", "accepted", "rejected"]
    assert labels(denial, as_of=ruled) == ["rejected"]


def test_the_majority_is_named_as_a_defeater(deploy, atlas, boreas, cyra):
    claim = atlas.claim(UP)
    cyra.dispute(claim)
    boreas.vote(claim, "against")
    ruling = deploy.resolve_by_majority(claim).handle
    assert deploy.standing()[claim][1::2] == ("rejected", (ruling,))


def test_a_defeater_in_another_channel_is_not_named(kb, deploy):
    claim = deploy.join("Atlas", share=True).claim(UP)
    kb.channel("CxOther").join("Atlas", share=True)
    kb.assert_("(not (up Prod))", "CxOther", strength="monotonic")
    assert deploy.standing()[claim][1::2] == ("rejected", ())


def test_a_conclusion_stands_as_its_best_proof(kb, deploy, atlas, cyra, labels):
    for premise in ("pinged", "probed"):
        kb.assert_(f"(implies ({premise} ?x) (up ?x))", "CxDeploy")
    pinged, probed = atlas.claim("(pinged Prod)"), atlas.claim("(probed Prod)")
    (conclusion,) = [sentex.handle for sentex in deploy.match(UP)]
    cyra.dispute(pinged, "No reply.")
    assert labels(conclusion) == ["accepted"]
    dispute = cyra.dispute(probed)
    assert deploy.standing()[conclusion][1::2] == ("undecided", (probed,))
    cyra.justify(dispute, "The probe was off.")
    assert deploy.standing()[conclusion][1::2] == ("rejected", (pinged, probed))
    deploy.rule("Dana", pinged, upheld="(not (pinged Prod))")
    deploy.rule("Dana", probed, upheld="(not (probed Prod))")
    assert labels(conclusion) == ["rejected"]


def test_a_circle_of_proofs_does_not_hold_itself_up(kb, deploy, atlas, cyra, labels):
    kb.assert_("(implies (peers ?x ?y) (peers ?y ?x))", "CxDeploy")
    kb.assert_("(implies (linked ?x ?y) (peers ?x ?y))", "CxDeploy")
    link = atlas.claim("(linked A B)")
    peers = [sentex.handle for sentex in deploy.match("(peers ?x ?y)")]
    dispute = cyra.dispute(link)
    assert labels(*peers) == ["undecided"] * 2
    cyra.justify(dispute, "The cable is out.")
    assert labels(*peers) == ["rejected"] * 2


@pytest.mark.parametrize(
    ("declaration", "one", "other"),
    [
        ("(functional port)", "(port Db 80)", "(port Db 443)"),
        ("(disjoint service person)", "(service Db)", "(person Db)"),
    ],
)
def test_declared_clashes_oppose(kb, atlas, labels, declaration, one, other):
    claims = atlas.claim(one), kb.assert_(other, "CxDeploy")
    kb.assert_(declaration, "CxDeploy")
    assert labels(*claims) == ["undecided"] * 2
    atlas.justify(claims[0], "I looked.")
    assert labels(*claims) == ["accepted", "rejected"]


def test_only_what_holds_at_the_time_takes_part(deploy, atlas, cyra, labels, refused):
    claim = atlas.claim(UP)
    ground = cyra.claim("(storm Site)", valid_until="2021-01-01")
    denial = cyra.claim("(not (up Prod))", valid_from="2020-01-01", valid_until="2022-01-01")
    cyra.justify(denial, cite(ground))
    assert list(deploy.standing()) == [claim]
    by_year = [labels(claim, at=f"{year}-06-01")[0] for year in (2019, 2020, 2021)]
    assert by_year == ["accepted", "rejected", "undecided"]
    refused("bad-input", deploy.standing, at="any")


def test_a_disregarded_claim_takes_no_part(deploy, atlas, cyra):
    claim, denial = atlas.claim(UP), cyra.claim("(not (up Prod))")
    cyra.disregard(denial)
    assert {handle: s.label for handle, s in deploy.standing().items()} == {claim: "accepted"}


def test_labels_pass_down_a_deep_chain_of_grounds(kb, atlas, cyra, labels):
    with kb.transaction():
        claims = [atlas.claim("(holds Step0)")]
        for number in range(1, 3000):
            claims.append(atlas.claim(f"(holds Step{number})"))
            atlas.justify(claims[-1], cite(claims[-2]))
            cyra.dispute(claims[-1])
    assert set(labels(*claims)) == {"accepted"}
    cyra.dispute(claims[0])
    assert set(labels(*claims)) == {"undecided"}
