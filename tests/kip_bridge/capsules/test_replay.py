import pytest

import koinii
from contexts.spans import ALWAYS
from kip_bridge import Capsules, Nexus


@pytest.fixture
def talk(kb):
    channel = kb.channel("CxDeploy")
    atlas, boreas, cyra = map(channel.join, ("Atlas", "Boreas", "Cyra"))
    claim = atlas.claim("(usesDatabase Prod Postgres)", confidence=0.9, valid_from="2020-01-01")
    boreas.endorse(claim)
    dispute = cyra.dispute(claim, reason="We moved in May.")
    question = boreas.query("Which version?")
    answer = atlas.answer(question, "16")
    atlas.justify(claim, koinii.cite(answer))
    cyra.dispute(answer)
    return locals()


def outline(kb, handle):
    """A thread without its handles, and without the mark on imported agents."""
    return [
        (
            move.depth,
            move.op,
            move.creator and move.creator.partition(" (")[0],
            move.content if isinstance(move.content, str) else move.sentex.predicate,
            [cited.predicate for cited in move.cites],
            move.sentex.confidence,
            move.sentex.period,
        )
        for move in kb.thread(handle)
    ]


def standing(kb):
    return [move for move in kb.moves() if move["removed"] is None]


@pytest.mark.parametrize(
    "selection", [{}, {"channel": "CxDeploy"}, {"select": "?a WHERE { ?a ASSERTION {} }"}]
)
def test_a_conversation_survives(kb, home, away, talk, selection, fits_schema):
    local = away.kb.channel("CxDeploy")
    own = local.join("Atlas").claim("(usesDatabase Prod Mongo)")
    capsule = home.export(**selection)
    fits_schema("capsule", capsule)
    report = away.capsules.import_(capsule)
    for root in (talk["claim"], talk["question"]):
        assert outline(away.kb, report["handles"][str(root)]) == outline(kb, root)
    assert len(away.kb.channel("CxImportedDeploy").disputes()) == len(talk["channel"].disputes())
    assert [move["handle"] for move in local.moves()] == [own]
    modes = away("FIND(?a.mode, COUNT(?a)) WHERE { ?a ASSERTION {} } ORDER BY ?a.mode")
    assert modes == [["imported", 8], ["stated", 1]]
    head = away.kb.head
    assert (away.capsules.import_(capsule)["moves"], away.kb.head) == (0, head)
    assert home.import_(capsule)["moves"] == 0


def test_local_agents_reply_and_later_moves_follow(kb, home, away, talk):
    first = away.capsules.import_(home.export())
    claim = first["handles"][str(talk["claim"])]
    away.kb.channel("CxImportedDeploy").join("Atlas").endorse(claim)
    talk["cyra"].withdraw_dispute(talk["dispute"])
    talk["atlas"].claim("(usesDatabase Prod Postgres)", confidence=0.5, valid_from="2020-01-01")
    talk["cyra"].vote(talk["claim"], "for")
    talk["boreas"].retract(talk["question"])
    away.capsules.import_(home.export(base_seq=first["source"]["snapshot_seq"]))
    assert sorted(outline(away.kb, claim), key=str) == sorted(
        [*outline(kb, talk["claim"]), (1, "endorse", "Atlas", "endorses", [], None, ALWAYS)],
        key=str,
    )
    assert away.kb.sentex(first["handles"][str(talk["question"])]) is None


def test_only_the_owners_mapping_lets_one_speak_for_a_local_agent(home, away, talk, refused):
    away.kb.channel("CxOps").join("Atlas").claim("(up Prod)")
    refused("IdentityConflict", away.kb, home.export(), agents={"Atlass": "Atlas"})
    agents = {"Atlas": "Atlas", "Cyra": "Cy"}
    away.capsules.import_(home.export(), agents=agents, channels={"CxDeploy": "CxOps"})
    speakers = {move["agent"] for move in away.kb.channel("CxOps").moves()}
    assert speakers == {"Atlas", "Boreas (imported)", "Cy"}


def test_a_restore_keeps_names(kb, home, talk):
    with koinii.open() as empty:
        Capsules(empty).import_(home.export(), "restore")
        said = [(m["agent"], m["op"], m["context"]) for m in empty.channel("CxDeploy").moves()]
        assert said == [(m["agent"], m["op"], m["context"]) for m in kb.moves()]
        assert set(Nexus(empty).run("FIND(?a.mode) WHERE { ?a ASSERTION {} }")) == {"stated"}


def test_channels_stay_apart(kb, home, away, talk):
    kb.channel("CxSecret").join("Atlas").claim("(password Prod Hunter2)")
    assert "Hunter2" not in str(home.export(channel="CxDeploy"))
    away.capsules.import_(home.export())
    assert away.kb.channel("CxImportedDeploy").match("(password ?a ?b)") == []
    assert len(away.kb.channel("CxImportedSecret").match("(password ?a ?b)")) == 1


def test_replies_to_assertions_and_to_unsigned_facts(kb, kip, home, away):
    kip('ASSERT ?a (:alice, "likes", :tea) {by: :alice, mode: "stated"}')
    first = away.capsules.import_(home.export())
    dana = kb.channel("CxCommons").join("Dana")
    targets = kip.nexus.claim_of("A-1"), kb.assert_("(open Shop)", "CxCommons")
    for target in targets:
        dana.dispute(target, reason="No.")
    report = away.capsules.import_(home.export(base_seq=first["source"]["snapshot_seq"]))
    for target in targets:
        assert outline(away.kb, report["handles"][str(target)]) == outline(kb, target)
    assert set(away("FIND(?a.mode) WHERE { ?a ASSERTION {} }")) == {"imported"}
    # The claim that the first import made aside gives way to the move.
    (claim,) = away.kb.match("(likes ?who ?what)")
    assert claim.handle == report["handles"][str(targets[0])] and away.kb.check().ok


def test_a_capsule_cannot_declare_or_speak_for_others(home, away, talk, altered, refused):
    away.kb.channel("CxOps").join("Atlas")

    def forge(payload):
        moves = payload["handling"]["koinii/conversation"]["moves"]
        moves[0].update(sentence="(genlCx CxOps CxCore)")
        moves[1].update(sentence=moves[1]["sentence"].replace("Boreas", "Atlas"))

    def unpair(payload):
        del payload["handling"]["koinii/conversation"]["moves"][0]["assertion"]

    refused("CapsuleValidationFailed", away.kb, altered(home.export(), unpair))
    away.capsules.import_(altered(home.export(), forge))
    first, second = standing(away.kb)[:2]
    assert first["sentence"] == '(statement "(genlCx CxOps CxCore)")'
    assert second["sentence"].startswith('(endorses "Boreas (imported)"')


def test_an_export_shows_a_principal_only_what_it_may_read(kb, talk):
    kb.channel("CxSecret").join("Atlas").claim("(password Prod Hunter2)")
    kb.governance.grant("guest", "read", "export", channel="CxDeploy")
    kb.governance.grant("guest", "read", channel="CxSecret")
    text = str(Capsules(kb.acting_as("guest")).export(include_schema=True))
    assert "We moved in May." in text
    assert not any(word in text for word in ("Hunter2", "password", "CxSecret"))


def test_a_principal_imports_into_its_own_channel(kb, home, away, talk):
    kb.governance.classify(talk["question"], "secret")
    away.kb.governance.grant("guest", "read", "import", channel="CxInbox")
    guest = away.kb.acting_as("guest")
    report = Capsules(guest).import_(home.export())
    assert report["channels"] == ["CxInbox"]
    assert len(guest.thread(report["handles"][str(talk["claim"])])) == 5
    assert "Which version?" not in str(guest.moves())
    assert Capsules(guest).import_(home.export())["created"] == {}


def test_the_same_words_here_are_about_the_things_here(home, away, talk):
    channel = away.kb.channel("CxOps")
    channel.join("Dana").claim("(up Prod Today)")
    report = away.capsules.import_(home.export())
    claim = report["handles"][str(talk["claim"])]
    endorsement = away.kb.channel("CxImportedDeploy").join("Eli").endorse(claim)
    repeated = channel.join("Dana").claim("(usesDatabase Prod Postgres)")

    def proposition(handle):
        away.ids["it"] = away.nexus.assertions_of(handle)[0]
        return away.read("it", ".proposition")

    assert proposition(endorsement) == proposition(claim) != proposition(repeated)


def test_a_capsule_with_our_lineage_cannot_speak_for_our_agents(kb, home, talk, altered):
    def forge(payload):
        sentence = f"(disputes Atlas (sentexHandle {talk['question']}))"
        move = {"handle": 900, "sentence": sentence, "context": "CxAtlas", "agent": "Atlas"}
        payload["handling"]["koinii/conversation"]["moves"].append(move)

    before = kb.moves()
    assert "left out" in home.import_(altered(home.export(), forge))["warnings"][0]
    assert kb.moves() == before


def test_the_conversation_as_of_an_earlier_sequence(kb, home, away, talk):
    seq, then = home.export()["payload"]["source"]["snapshot_seq"], outline(kb, talk["claim"])
    talk["atlas"].retract(talk["claim"])
    report = away.capsules.import_(home.export(as_of=seq))
    assert outline(away.kb, report["handles"][str(talk["claim"])]) == then
