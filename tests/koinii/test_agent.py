import pytest

import koinii
from contexts.names import is_built_in, is_context_name
from koinii import speech_acts as acts


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


class TestIdentity:
    def test_the_agent_prefix_makes_no_second_agent(self, kb, deploy, atlas):
        again = deploy.join("AgentAtlas")
        assert (again.name, again.context) == ("Atlas", "CxAtlas")
        assert kb.sentex(kb.assert_("(p a)", "CxA", "AgentAtlas")).creator == "Atlas"

    def test_different_names_never_share_a_context(self, kb, deploy):
        kb.channel("CxUnjoined")
        names = [
            "atlas", "Atlas", "At las", "At-las", "ATLAS", "Agent", "Agentic", "ic", "Agent7", "7",
            "Dr. O'Neil", "李雷", "Zoë", "🙂", "?x", "nil", '"); drop', "Deploy", "Deploy2", "Core",
            "Universe", "SpeechActs", "Majority", "SystemKip", "Unjoined", "AtlasInOps", "x" * 256,
        ]  # fmt: skip
        agents = [deploy.join(name) for name in names]
        contexts = [agent.context for agent in agents] + [kb.channel("CxOps").join("Atlas").context]
        assert len({*contexts, "CxDeploy", "CxUnjoined"}) == len(names) + 3
        assert all(is_context_name(name) and not is_built_in(name) for name in contexts)
        claim = agents[0].claim("(p a)")
        for agent in agents:
            endorsement = kb.sentex(agent.endorse(claim))
            assert endorsement.creator == str(endorsement.sentence[1]) == agent.name

    def test_no_agent_gets_a_context_that_the_owner_uses(self, kb, deploy, atlas):
        kb.assert_("(genlCx CxAtlas CxShared)", "CxUniverse")
        kb.assert_("(genlCx CxHub CxDeploy)", "CxUniverse")
        kb.assert_("(secret a)", "CxVault", "Admin")
        for name in ("Shared", "Hub", "Vault"):
            assert deploy.join(name).context != "Cx" + name

    def test_a_channel_is_neither_an_agent_nor_built_in(self, kb, atlas, refused):
        refused("not-a-channel", kb.channel, "CxAtlas")
        refused("not-a-channel", kb.channel, "CxCore")
        refused("naming", kb.channel, "deploy")

    def test_seats_survive_reopening(self, tmp_path):
        seats = []
        for order in (("CxA", "CxB"), ("CxB", "CxA")):
            with koinii.open(tmp_path / "kb.db") as kb:
                seats.append({name: kb.channel(name).join("Ada L.").context for name in order})
        assert seats[0] == seats[1]


class TestChannelsDoNotLeak:
    def test_each_further_channel_gets_its_own_context(self, kb, deploy, atlas):
        ops = kb.channel("CxOps")
        atlas.claim("(p deploy)"), ops.join("Atlas").claim("(p ops)")
        assert texts(deploy.match("(p ?x)")) == ["(p deploy)"]
        assert texts(ops.match("(p ?x)")) == texts(ops.search("p")) == ["(p ops)"]

    def test_unless_it_shares(self, kb, atlas):
        atlas.claim("(p deploy)")
        ops = kb.channel("CxOps")
        assert ops.join("Atlas", share=True).context == ops.join("Atlas").context == "CxAtlas"
        assert acts.speaker_context(kb, "CxAudit", "Atlas") == "CxAtlas"
        assert texts(ops.match("(p ?x)")) == ["(p deploy)"]

    def test_another_channels_move_looks_absent(self, kb, deploy, atlas, refused):
        secret = kb.channel("CxOps").join("Boreas").say("The password is swordfish.")
        own = atlas.claim("(p a)")
        for reply in (atlas.endorse, atlas.dispute, atlas.refuse, atlas.retract, deploy.thread):
            message = refused("not-found", reply, secret)
            assert message.replace(str(secret), "N") == refused("not-found", reply, 9999).replace(
                "9999", "N"
            )
        refused("not-found", atlas.justify, own, koinii.cite(secret))
        refused("not-found", atlas.answer, secret, "What?")

    def test_a_retraction_reports_only_what_the_channel_saw(self, kb, atlas):
        claim = atlas.claim("(p a)")
        ops = kb.channel("CxOps")
        ops.join("Atlas", share=True)
        elsewhere = ops.join("Boreas").justify(claim, "Private reasons.")
        assert atlas.retract(claim).handles == [claim]
        assert kb.sentex(elsewhere) is None


class TestRights:
    def test_it_retracts_only_its_own_and_the_store_records_who(self, kb, atlas, boreas, refused):
        claim = atlas.claim("(p a)")
        boreas.endorse(claim)
        refused("not-own-move", boreas.retract, claim)
        refused("not-own-move", boreas.revise, claim, "(p b)")
        refused("not-own-move", boreas.retract, kb.match("(arity answers ?n)")[0].handle)
        atlas.retract(claim)
        ends = [(move["removed_by"], move["removal"]) for move in kb.moves()]
        assert ends == [("Atlas", "retracted"), ("Atlas", "swept")]

    @pytest.mark.parametrize(
        "forgery",
        [
            "(endorses Boreas (sentexHandle 2))",
            "(not (not (queries Boreas Why)))",
            "(votesFor Boreas (sentexHandle 2))",
            "(supersedes (sentexHandle 2) (sentexHandle 3))",
            "(contested (sentexHandle 2))",
            "(except (sentexHandle 2))",
            "(genlCx CxAtlas CxOps)",
            "(targetFollowingPredicate refuse)",
            "(arity p 9)",
            "(functional p)",
            "(disjoint a b)",
            '(kipRecord "A-1" "{}")',
            '(registeredAgent Atlas "Boss" 1.0)',
            "(genl mine contested)",
            "(implies (p ?t) (endorses Boreas ?t))",
            "(exceptWhen (q ?t) (set/defaultRule (implies (p ?t) (contested ?t))))",
            "(implies (p ?a ?b) (genl ?a ?b))",
        ],
    )
    def test_it_can_forge_nothing(self, atlas, refused, forgery):
        refused("reserved", atlas.claim, forgery)

    def test_disputing_a_denial_cannot_restate_anothers_move(
        self, kb, atlas, boreas, cyra, refused
    ):
        boreas.dispute(cyra.endorse(atlas.claim("(p a)")))
        refused("reserved", atlas.dispute, kb.match("(not (endorses ?a ?t))")[0].handle)

    def test_its_rules_defeat_no_one(self, kb, deploy, atlas, boreas):
        kb.assert_("(sky Blue)", "CxDeploy", strength="monotonic")
        claim = boreas.claim("(up Web)")
        atlas.claim("(implies (sky Blue) (not (up Web)))")
        assert kb.sentex(claim).believed
        assert deploy.disputed("(up Web)")

    def test_a_second_spelling_of_a_predicate_is_refused(self, kb, atlas, boreas, refused):
        claim = atlas.claim("(usesDatabase Prod Postgres)")
        for twin in ("(uses_database A B)", "(not (UsesDatabase A B))"):
            assert "usesDatabase" in refused("similar-predicate", boreas.claim, twin)
        refused("similar-predicate", boreas.claim, "(Endorses Atlas X)")
        atlas.retract(claim)
        boreas.claim("(uses_database A B)")
        refused("similar-predicate", atlas.claim, "(usesDatabase A B)")
        assert kb.assert_("(usesDatabase A B)", "CxDeploy")


class TestRevision:
    def test_the_default_read_gives_the_last_and_history_gives_all(self, kb, deploy, atlas, boreas):
        first = atlas.claim("(city Ada A)")
        endorsement = boreas.endorse(first)
        before = kb.head
        second = atlas.revise(first, "(city Ada B)")
        assert kb.head == before + 1
        third = atlas.revise(second, "(city Ada C)")
        assert texts(deploy.match("(city Ada ?c)")) == ["(city Ada C)"]
        assert kb.sentex(endorsement) is None
        assert deploy.disputes() == []
        for handle in (first, second, third):
            story = [(change.sentex.handle, change.sentex.removal) for change in kb.history(handle)]
            assert story == [
                (first, None), (first, "superseded"),
                (second, None), (second, "superseded"),
                (third, None),
            ]  # fmt: skip

    def test_it_fits_a_functional_slot_and_keeps_the_period(self, kb, atlas):
        kb.assert_("(functional port)", "CxCore")
        old = atlas.claim("(port Web 80)", valid_from="2020-01-01")
        new = atlas.revise(old, "(port Web 443)")
        assert kb.sentex(new).valid_from.year == 2020
        closed = kb.sentex(atlas.revise(new, "(port Web 443)", valid_until="2021-01-01"))
        assert (closed.valid_from.year, closed.valid_until.year) == (2020, 2021)

    def test_a_refused_revision_keeps_the_old_claim(self, atlas, refused):
        claim = atlas.claim("(p a)", valid_from="2020-01-01")
        refused("not-ground", atlas.revise, claim, "(p ?x)")
        refused("bad-period", atlas.revise, claim, "(p b)", valid_until="2019-01-01")
        refused("not-a-claim", atlas.revise, atlas.query("Why?"), "(p b)")

    def test_a_new_confidence_keeps_the_handle_and_the_past(self, kb, atlas):
        claim = atlas.claim("(p a)", confidence=0.9)
        then = kb.head
        assert atlas.revise(claim, "(p a)", confidence=0.4) == claim
        assert (kb.sentex(claim).confidence, kb.sentex(claim, as_of=then).confidence) == (0.4, 0.9)


class TestWithdrawingADispute:
    def test_it_takes_back_the_rebuttal_and_its_reason(self, kb, deploy, atlas, boreas, refused):
        claim = atlas.claim("(p a)")
        dispute = boreas.dispute(claim, reason="No.")
        refused("not-own-move", atlas.withdraw_dispute, dispute)
        boreas.withdraw_dispute(dispute)
        assert [move["handle"] for move in kb.moves() if not move["removed"]] == [claim]
        refused("retracted", boreas.withdraw_dispute, dispute)

    def test_it_still_works_once_the_target_has_gone(self, kb, atlas, boreas):
        claim = atlas.claim("(p a)")
        dispute = boreas.dispute(claim)
        atlas.retract(claim)
        assert texts(boreas.withdraw_dispute(dispute).removed) == ["(not (p a))"]

    def test_a_rebuttal_that_is_still_needed_stays(self, kb, atlas, boreas, cyra):
        claims = atlas.claim("(p a)"), cyra.claim("(p a)")
        for claim in claims:
            boreas.dispute(claim)
        boreas.withdraw_dispute(claims[0])
        assert kb.match("(not (p a))")
        boreas.withdraw_dispute(claims[1])
        assert kb.match("(not (p a))") == []

    def test_an_earlier_claim_of_ones_own_stays(self, kb, atlas, boreas):
        own = boreas.claim("(not (p a))")
        boreas.withdraw_dispute(boreas.dispute(atlas.claim("(p a)")))
        assert kb.sentex(own)


class TestRetryKeys:
    def test_a_retry_returns_the_first_handle_even_after_retraction(self, kb, atlas, boreas):
        claim = atlas.claim("(p a)", key="k")
        endorsement = boreas.endorse(claim, key="k")
        atlas.retract(claim)
        before = kb.head
        assert atlas.claim("(p  a)", key="k") == claim
        assert boreas.endorse(claim, key="k") == endorsement
        assert kb.head == before

    def test_a_key_belongs_to_one_move(self, atlas, refused):
        refused("not-ground", atlas.claim, "(p ?x)", key="k")
        atlas.claim("(p a)", key="k")
        refused("key-conflict", atlas.claim, "(p b)", key="k")
        refused("key-conflict", atlas.claim, "(p a)", key="k", confidence=0.5)
        refused("bad-input", atlas.claim, "(p a)", key="")


def test_one_agents_or_one_runs_moves_can_be_retracted(kb, atlas, boreas, refused):
    kept = atlas.claim("(p a)")
    boreas.dispute(kept)
    kb.retract_moves(agent="Boreas")
    start = kb.head
    boreas.endorse(atlas.claim("(p b)"))
    kb.retract_moves(since=start)
    assert [move["handle"] for move in kb.moves() if not move["removed"]] == [kept]
    refused("bad-input", kb.retract_moves)
