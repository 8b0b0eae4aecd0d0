import pytest

import koinii
from koinii import speech_acts


@pytest.fixture
def bot(kb, atlas, boreas):
    """A principal that may read CxDeploy and speak there as Boreas."""
    kb.governance.grant("bot", "read", "assert", channel="CxDeploy")
    kb.governance.bind("bot", "Boreas")
    return kb.acting_as("bot")


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


class TestDefaultDeny:
    def test_a_new_principal_sees_and_does_nothing(self, kb, atlas, refused):
        claim = atlas.claim("(p a)")
        nobody = kb.acting_as("nobody")
        assert nobody.match("?all") == nobody.moves() == nobody.changes() == []
        assert nobody.channels() == nobody.agents() == nobody.channel("CxDeploy").members() == []
        assert nobody.sentex(claim) is None
        refused("forbidden", nobody.channel("CxDeploy").join, "Atlas")

    def test_the_owners_calls_stay_the_owners(self, kb, atlas, bot, refused):
        claim = atlas.claim("(p a)")
        refused("forbidden", bot.assert_, "(p b)", "CxBoreas", "Boreas")
        refused("forbidden", bot.retract, claim)
        refused("forbidden", bot.retract_moves, agent="Atlas")
        refused("forbidden", speech_acts.endorse, bot, "Atlas", claim)
        refused("forbidden", speech_acts.speaker_context, bot, "CxDeploy", "Spy")
        refused("forbidden", bot.register, "Boreas", trust=1)
        refused("forbidden", bot.governance.grant, "bot", "purge", channel="*")
        refused("forbidden", bot.governance.set_clearance, "bot", "secret")
        refused("forbidden", bot.governance.classify, claim, "public")
        refused("forbidden", bot.governance.audit)
        refused("forbidden", bot.acting_as, "root")
        with bot.transaction():
            refused("forbidden", bot.assert_, "(p b)", "CxBoreas")

    def test_it_speaks_only_as_its_agent_and_in_its_channel(self, kb, bot, refused):
        assert kb.sentex(bot.channel("CxDeploy").join("AgentBoreas").say("Hi")).creator == "Boreas"
        refused("forbidden", bot.channel("CxDeploy").join, "Atlas")
        refused("forbidden", bot.channel("CxDeploy").agent("Atlas").say, "Forged")
        refused("forbidden", bot.channel("CxOps").join, "Boreas")
        refused("forbidden", bot.channel("CxDeploy").join, "Boreas", share=True)

    def test_no_sentence_grants_anything(self, kb, bot):
        kb.assert_("(secret a)", "CxVault")
        bot.channel("CxDeploy").join("Boreas").claim("(grants bot read CxVault)")
        assert bot.match("(secret ?x)") == []

    def test_ruling_is_a_grant(self, kb, atlas, boreas, bot, refused):
        claim = atlas.claim("(p a)")
        boreas.dispute(claim)
        deploy = bot.channel("CxDeploy")
        refused("forbidden", deploy.rule, "Judge", claim, claim)
        refused("forbidden", deploy.notify)
        kb.governance.grant("bot", "rule", channel="CxDeploy")
        assert len(deploy.notify()) == deploy.reopen(claim) == 1
        assert "not bound" in refused("forbidden", deploy.rule, "Judge", claim, claim)
        kb.governance.bind("bot", "Judge")
        deploy.rule("Judge", claim, claim)
        assert deploy.argue("(p a)") == "true"


class TestChanges:
    def test_a_revocation_applies_at_once_in_every_process(self, tmp_path):
        with koinii.open(tmp_path / "kb.db") as one, koinii.open(tmp_path / "kb.db") as other:
            one.governance.grant("bot", "read", "assert", channel="CxDeploy")
            one.governance.bind("bot", "Boreas")
            agent = other.acting_as("bot").channel("CxDeploy").join("Boreas")
            claim = agent.claim("(p a)")
            agent.endorse(claim)
            one.governance.revoke("bot")
            assert speech_acts.endorsements_of(agent.kb, claim) == agent.kb.match("(p a)") == []
            with pytest.raises(koinii.KoiniiError, match="lacks the permission assert"):
                agent.claim("(p b)")

    def test_a_grant_that_is_rolled_back_never_applies(self, kb, bot):
        kb.assert_("(secret a)", "CxVault")
        with kb.preview():
            kb.governance.grant("bot", "read", channel="CxVault")
            assert bot.match("(secret a)")
        with kb.transaction():
            kb.governance.grant("other", "read", channel="CxVault")
            assert bot.match("(secret a)") == []

    def test_the_audit_trail_keeps_every_change(self, kb, atlas, bot):
        claim = atlas.claim("(p a)")
        kb.governance.grant("bot", "read", "classify", channel="CxDeploy")
        bot.governance.classify(claim, "private")
        kb.governance.revoke("bot", "assert")
        assert [entry[2:] for entry in kb.governance.audit()] == [
            (None, "grant", "bot", "read CxDeploy"),
            (None, "grant", "bot", "assert CxDeploy"),
            (None, "grant", "bot", "bound to Boreas"),
            (None, "grant", "bot", "classify CxDeploy"),
            ("bot", "classify", f"handle {claim}", "private"),
            (None, "revoke", "bot", "assert CxDeploy"),
        ]

    def test_bad_grants_are_refused(self, kb, refused):
        governance = kb.governance
        refused("bad-input", governance.grant, "bot", "read", "fly", channel="CxA")
        refused("naming", governance.grant, "bot", "read", channel="deploy")
        refused("bad-input", governance.set_clearance, "bot", "cosmic")
        governance.grant("bot", "read", channel="*")
        assert "everywhere" in refused("bad-input", governance.revoke, "bot", channel="CxA")


class TestClassification:
    def test_what_repeats_a_secret_is_as_secret(self, kb, deploy, atlas, boreas, cyra, bot):
        kb.assert_("(implies (code ?x) (armed ?x))", "CxDeploy")
        secret, plain = atlas.claim("(code Zebra)"), atlas.claim("(p a)")
        cyra.dispute(secret, reason="Not Zebra."), boreas.justify(plain, koinii.cite(secret))
        deploy.rule("Judge", secret, secret)
        atlas.revise(secret, "(code Zebra2)")
        assert "Zebra" in repr(bot.moves())
        kb.governance.classify(secret, "secret")
        for as_of in range(kb.head + 1):
            assert "Zebra" not in repr(bot.match("?all", as_of=as_of))
        assert [move["handle"] for move in bot.moves() if move["agent"]] == [plain]
        kb.governance.set_clearance("bot", "secret")
        assert bot.moves() == kb.moves()

    def test_a_conclusion_with_an_open_proof_shows_only_that_proof(self, kb, atlas, bot):
        kb.assert_("(implies (down ?x ?why) (alert ?x))", "CxDeploy")
        kb.governance.classify(atlas.claim("(down Web Zebra)"), "private")
        assert bot.match("(alert ?x)") == []
        atlas.claim("(down Web Disk)")
        proof = str(bot.why(bot.match("(alert Web)")[0].handle))
        assert "Disk" in proof and "Zebra" not in proof

    def test_a_hidden_move_is_refused_as_a_missing_one_is(self, kb, atlas, bot, refused):
        secret = atlas.claim("(secretPlan Zebra)")
        kb.governance.classify(secret, "secret")
        agent = bot.channel("CxDeploy").join("Boreas")
        for call in (agent.endorse, agent.dispute, agent.refuse, bot.why, bot.history, bot.thread):
            absent = refused("not-found", call, 9999).replace("9999", str(secret))
            assert refused("not-found", call, secret) == absent
        assert agent.claim("(secret_plan Mine)")

    def test_a_retraction_does_not_count_hidden_replies(self, kb, atlas, bot):
        agent = bot.channel("CxDeploy").join("Boreas")
        claim = agent.claim("(p a)")
        kb.governance.classify(atlas.justify(claim, "Zebra"), "secret")
        assert agent.retract(claim).handles == [claim]

    def test_a_public_clearance_reads_only_what_is_marked_public(self, kb, atlas, bot):
        atlas.claim("(p internal)")
        kb.governance.classify(atlas.claim("(p public)"), "public")
        kb.governance.set_clearance("bot", "public")
        assert texts(bot.match("(p ?x)", "CxDeploy")) == ["(p public)"]

    def test_a_deep_chain_is_checked_without_recursion(self):
        kb = koinii.open()
        atlas = kb.channel("CxDeploy").join("Atlas")
        kb.governance.grant("bot", "read", channel="CxDeploy")
        root = last = atlas.claim("(p a)")
        for _ in range(3000):
            last = atlas.endorse(last)
        assert kb.acting_as("bot").sentex(last)
        kb.governance.classify(root, "secret")
        assert kb.acting_as("bot").sentex(last) is None


def test_a_shared_agents_rebuttal_does_not_carry_a_claim_into_another_channel(kb, bot):
    ops = kb.channel("CxOps")
    secret = ops.join("Dune").claim("(code Zebra)")
    ops.join("Atlas", share=True).dispute(secret, reason="Zebra is old.")
    assert kb.match("(not ?s)", "CxDeploy")
    assert bot.moves() == []
