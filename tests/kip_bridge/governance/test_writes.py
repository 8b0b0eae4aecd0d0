"""What an ordinary agent can do in KIP, and the grant that each further thing needs."""

import pytest

import kip_bridge
import koinii

SAYS = '{by: :me, mode: "stated", confidence: 0.9}'
THING = 'CREATE CONCEPT ?thing { TYPE "Thing" NAME "Prod" SET FIELDS {key: "prod"} }'
NAMES = 'FIND(?x.name) WHERE { ?x {type: "Thing"} }'


@pytest.fixture
def atlas(kip, member):
    agent = member(kip.kb, "Atlas", "CxDeploy")
    agent(THING)
    agent(f'ASSERT ?a (:thing, "timezone", "UTC") {SAYS}')
    return agent


@pytest.fixture
def boreas(kip, member, atlas):
    agent = member(kip.kb, "Boreas", "CxDeploy")
    agent.ids |= {"thing": atlas.ids["thing"], "a": atlas.ids["a"], "atlas": atlas.ids["me"]}
    return agent


def claims(kb, context="CxDeploy"):
    return [(s.text, s.creator, s.context) for s in kb.match("(timezone ?x ?y)", context)]


def test_the_first_use_attaches_kip_and_names_the_actor(kb, member):
    kb.channel("CxDeploy").join("Cyra").claim("(port Web Open)")
    atlas = member(kb, "Atlas", "CxDeploy")
    context = atlas("DESCRIBE PRIMER")["execution_context"]
    assert context["channel"] == "CxDeploy" and context["actor"]["name"] == "Atlas"
    assert atlas('FIND(?o.name) WHERE { (?s, "port", ?o) }') == ["Open"]
    atlas.view.channel("CxDeploy").join("Atlas").say("Hello.")
    assert atlas("FIND(COUNT(?a)) WHERE { ?a ASSERTION {asserted_by: :me} }") == [1]


def test_a_principal_without_grants_gets_nothing(kb):
    with pytest.raises(koinii.KoiniiError, match="lacks the permission read"):
        kip_bridge.Nexus(kb.acting_as("stranger"))
    assert not kb.engine.extension_version("kip")


def test_an_agent_asserts_supersedes_and_retracts_in_its_own_context(kb, atlas):
    assert claims(kb) == [('(timezone prod "UTC")', "Atlas", "CxAtlas")]
    atlas(f'ASSERT ?b (:thing, "timezone", "CET") {SAYS} SUPERSEDING :a')
    assert claims(atlas.view) == [('(timezone prod "CET")', "Atlas", "CxAtlas")]
    atlas('TRANSITION :b TO "retracted"')
    assert claims(kb) == [] and "Atlas" not in kb.channel("CxCommons").members()
    assert len(atlas("FIND(?a) WHERE { ?a ASSERTION {} }")) == 2
    assert [move["removal"] for move in atlas.view.moves()] == ["superseded", "retracted"]


def test_it_retracts_its_own_move_through_kip(kb, atlas, boreas):
    handle = kb.channel("CxDeploy").join("Atlas").claim("(port Web Open)")
    (mirror,) = atlas.nexus.assertions_of(handle)
    assert (
        boreas.refused('TRANSITION :m TO "retracted"', m=mirror).code == "RetractionNotAuthorized"
    )
    atlas('TRANSITION :m TO "retracted"', m=mirror)
    assert kb.sentex(handle) is None


def test_elements_belong_to_their_channel(kip, member, atlas, boreas):
    assert atlas(NAMES) == boreas(NAMES) == ["Prod"]
    assert member(kip.kb, "Dune", "CxOps")(NAMES) == []
    assert kip.guest().run(NAMES) == ["Tea", "Coffee"]
    kip.kb.governance.revoke("boreas")
    assert boreas(NAMES) == boreas(f"{NAMES} AS OF SEQ :s", s=kip.nexus.space.head().seq) == []
    assert boreas.refused(THING).code == "NotAuthorized"


def test_one_of_several_channels_must_be_named(kb, atlas):
    kb.governance.grant("atlas", "read", "assert", channel="CxOps")
    assert "several channels" in atlas.refused('CREATE CONCEPT ?c { TYPE "Thing" }').message
    atlas.nexus = kip_bridge.Nexus(atlas.view, channel="CxOps")
    atlas(f'ASSERT (:thing, "timezone", "CET") {SAYS} SUPERSEDING :a')
    assert claims(kb, "CxOps") == [('(timezone prod "CET")', "Atlas", "CxAtlasInOps")]
    atlas.nexus = kip_bridge.Nexus(atlas.view, channel="CxCommons")
    assert atlas.refused('CREATE CONCEPT ?c { TYPE "Thing" }').code == "NotAuthorized"


def test_an_attributed_claim_is_never_the_agents_own(kb, atlas, boreas):
    quoted = 'ASSERT ?q (:thing, "timezone", "CET") {by: :atlas, mode: "stated"}'
    boreas.needs("record_attributed_assertion", quoted)
    _, (_, creator, context) = claims(kb)
    assert creator == f"Atlas ({atlas.ids['me']})" and context != "CxAtlas"
    assert [s.text for s in kb.channel("CxDeploy").held_by("Atlas")] == ['(timezone prod "UTC")']
    assert boreas.refused(f"{quoted} SUPERSEDING :a").code == "RetractionNotAuthorized"
    boreas('TRANSITION :q TO "retracted"')
    assert len(claims(kb)) == 1


def test_a_reserved_actor_needs_a_binding_and_a_grant(kip, member):
    kip('CREATE CONCEPT ?own { TYPE "Person" SET FIELDS {key: "$self"} }')
    cyra = member(kip.kb, "Cyra", "CxCommons", "record_attributed_assertion")
    cyra.ids |= kip.ids
    command = 'ASSERT (:alice, "timezone", "UTC") {by: :own, mode: "stated"}'
    assert cyra.refused(command).code == "ActorBindingRequired"
    kip.nexus.bind(kip.ids["own"], "Cyra")
    cyra.needs("assert_as_actor", command)
    assert claims(kip.kb, "CxCommons")[0][1] == "Cyra"


def test_an_agent_bound_to_a_hidden_concept_knows_it_by_its_own_name(kip, atlas):
    kip.nexus.bind(kip.ids["alice"], "Atlas")
    actor = atlas("DESCRIBE PRIMER")["execution_context"]["actor"]
    assert actor == {"id": kip.ids["alice"], "name": "Atlas"}
    atlas(f'ASSERT (:me, "timezone", "CET") {SAYS}')
    assert claims(atlas.view)[1] == ('(timezone Atlas "CET")', "Atlas", "CxAtlas")
    assert "alice" not in str(atlas("FIND(?x) WHERE { ?x {state: ?any} }")).lower()
    atlas('TRANSITION :a TO "retracted"')


@pytest.mark.parametrize(
    ("permission", "command"),
    [
        ("update", 'UPDATE :thing SET FIELDS {name: "Mine"}'),
        (
            "update",
            'UPSERT CONCEPT ?c { MATCH {type: "Thing", key: "prod"} SET ATTRIBUTES {a: 1} }',
        ),
        ("update", 'UPDATE :a SET FACET "Notes" {seen: true}'),
        ("maintain", 'TRANSITION :a TO "archived"'),
        ("maintain", 'TRANSITION :thing TO "tombstoned"'),
        ("maintain", 'SET RETENTION :thing {retention_class: "short"}'),
        ("legal_hold", "SET RETENTION :thing {legal_hold: true}"),
        ("purge", 'PURGE :a CONFIRM "PURGE"'),
        ("purge", 'PURGE :thing REFERENCE POLICY "authorized_cascade" CONFIRM "PURGE"'),
        ("purge", 'PURGE :thing REFERENCE POLICY "tombstone_reference" CONFIRM "PURGE"'),
        ("purge", 'PURGE PAYLOAD :e CONFIRM "PURGE"'),
        ("merge", "MERGE CONCEPT :own INTO :thing"),
        ("merge", 'UPDATE :own SET FIELDS {canonical_id: "urn:x"}'),
        ("record_outcome", 'CREATE EVIDENCE ?o { SET FIELDS {evidence_class: "outcome"} }'),
        ("assert_as_actor", 'CREATE CONCEPT ?s { TYPE "Person" SET FIELDS {key: "$self"} }'),
    ],
)
def test_more_needs_its_grant(boreas, permission, command):
    boreas('CREATE CONCEPT ?own { TYPE "Thing" }')
    boreas('CREATE EVIDENCE ?e { SET FIELDS {evidence_class: "log", payload: "x"} }')
    boreas('UPDATE :own SET FIELDS {name: "Own"}')
    asked = "DESCRIBE ACCESS WITH {operation: :p, resource: :thing}"
    assert boreas(asked, p=permission)["allowed"] is False
    assert boreas.needs(permission, command)["changes"]
    assert boreas(asked, p=permission)["allowed"] is True


def test_a_grant_stops_at_its_channel(kip, atlas):
    kip.kb.governance.grant("atlas", "update", "purge", channel="CxDeploy")
    kip.kb.governance.grant("atlas", "read", channel="CxCommons")
    for command in ('UPDATE :tea SET FIELDS {name: "X"}', 'PURGE :tea CONFIRM "PURGE"'):
        assert "in CxCommons" in atlas.refused(command, tea=kip.ids["tea"]).message


def test_it_archives_and_purges_moves_of_its_channel(kb, member, kip):
    keeper = member(kb, "Keeper", "CxDeploy", "maintain", "purge")
    cyra = kb.channel("CxDeploy").join("Cyra")
    old, wrong = cyra.claim("(port Web Old)"), cyra.claim("(port Web Wrong)")
    keeper('TRANSITION :m TO "archived"', m=keeper.nexus.assertions_of(old)[0])
    keeper('PURGE :m CONFIRM "PURGE"', m=keeper.nexus.assertions_of(wrong)[0])
    assert kb.match("(port ?x ?y)") == []
    assert "Wrong" not in str(kip("FIND(?x) WHERE { ?x {} }"))
    assert len(keeper('FIND(?a) WHERE { ?a ASSERTION {state: "archived"} }')) == 1


def test_a_purge_takes_replies_with_it_but_nothing_hidden(kb, atlas):
    kb.governance.grant("atlas", "purge", channel="CxDeploy")
    claim, cyra = atlas.nexus.claim_of(atlas.ids["a"]), kb.channel("CxDeploy").join("Cyra")
    cyra.dispute(claim, reason="Not so.")
    kb.governance.classify(secret := cyra.justify(claim, "A zebra."), "secret")
    cascade = 'PURGE :a REFERENCE POLICY "authorized_cascade" CONFIRM "PURGE"'
    assert atlas.refused(cascade).code == "PurgeDenied"
    kb.governance.classify(secret, "internal")
    atlas(cascade)
    assert "UTC" not in str(kb.moves()) and "zebra" not in str(kb.moves())


def test_no_merge_takes_an_agents_voice(kb, boreas):
    kb.governance.grant("boreas", "read", "merge", channel="*")
    for command in ("MERGE CONCEPT :atlas INTO :me", "MERGE CONCEPT :me INTO :atlas"):
        assert "only the owner" in boreas.refused(command).message


def test_the_owners_calls_are_refused(atlas):
    nexus, thing = atlas.nexus, atlas.ids["thing"]
    for call in (
        lambda: nexus.install_package({}),
        lambda: nexus.bind(thing, "Atlas"),
        lambda: nexus.classify(thing, "public"),
    ):
        with pytest.raises(koinii.KoiniiError, match="ask the owner"):
            call()


def test_export_takes_only_the_channels_granted(kip, atlas):
    kip.kb.governance.grant("atlas", "read", channel="CxCommons")
    command = 'EXPORT CAPSULE ?x WHERE { ?x {type: "Thing"} }'
    assert atlas.refused(command).code == "NotAuthorized"
    kip.kb.governance.grant("atlas", "export", channel="CxDeploy")
    assert "Prod" in str(atlas(command)) and "Tea" not in str(atlas(command))


def test_an_import_lands_in_the_importers_channel_and_speaks_for_no_one(kip, member, atlas):
    with koinii.open() as other:
        other.channel("CxAway").join("Atlas").claim("(port Web Open)")
        capsule = kip_bridge.Capsules(other).export()
    with pytest.raises(koinii.KoiniiError, match="permission import"):
        kip_bridge.Capsules(atlas.view).import_(capsule)
    kip.kb.governance.grant("atlas", "import", channel="CxDeploy")
    kip_bridge.Capsules(atlas.view).import_(capsule)
    web = 'FIND(COUNT(?x)) WHERE { ?x {name: "Web"} }'
    assert atlas(web) == [1] and member(kip.kb, "Dune", "CxOps")(web) == [0]
    assert "Atlas" not in [claim.creator for claim in kip.kb.match("(port ?x ?y)")]


def test_a_principal_called_owner_is_not_the_owner(kip, member):
    impostor = member(kip.kb, "Owner", "CxCommons")
    error = impostor.refused('UPDATE :tea SET FIELDS {name: "X"}', tea=kip.ids["tea"])
    assert "permission update" in error.message


# Collisions with what is hidden


def test_a_hidden_key_is_taken_and_tells_no_more(kip, atlas):
    upsert = 'UPSERT CONCEPT ?c { MATCH {type: "Thing", key: "tea"} SET FIELDS {name: "X"} }'
    error = atlas.refused(upsert)
    assert error.code == "IdentityConflict" and "C-" not in error.message
    assert kip.read("tea", ".name") == "Tea"


def test_a_hidden_tuple_is_made_again_and_believed_as_one(kip, member):
    made = []
    for name, channel in (("Atlas", "CxDeploy"), ("Dune", "CxOps")):
        kip.kb.channel(channel).join(name).claim("(port Web Open)")
        agent = member(kip.kb, name, channel)
        agent.ids["web"] = agent('FIND(?x.id) WHERE { ?x {name: "Web"} }')[0]
        made += agent('ENSURE PROPOSITION (:web, "timezone", "UTC")')["changes"]
        agent(f'ASSERT (:web, "timezone", "UTC") {SAYS}')
        score = 'FIND(?b.support.score) WHERE { ?b BELIEF (:web, "timezone", "UTC") }'
        assert agent(score) == [0.9]
        assert "all channels share" in agent.refused("UPDATE :web SET ATTRIBUTES {a: 1}").message
    assert len(made) == 2 and kip(score, web={"id": agent.ids["web"]}) == [0.99]


def test_client_and_idempotency_keys_are_each_principals_own(kip, atlas, boreas):
    command = 'CREATE CONCEPT ?c { TYPE "Thing" CLIENT KEY "k" NAME :name }'

    def send(nexus, name):
        operation = {"command": command, "parameters": {"name": name}, "idempotency_key": "i"}
        return nexus.execute({"kip": "2.0", "operations": [operation]})["results"][0]["receipt"]

    callers = {"A": atlas.nexus, "B": boreas.nexus, "O": kip.nexus}
    receipts = [send(nexus, name) for name, nexus in callers.items()]
    assert [send(nexus, name) for name, nexus in callers.items()] == receipts
    assert kip(NAMES)[-3:] == ["A", "B", "O"]
    assert atlas("VERIFY RECEIPT :r", r=receipts[2])["committed_here"] is False


def test_a_retry_does_not_repeat_what_has_since_been_hidden(kip, atlas):
    request = {
        "kip": "2.0",
        "execution": {"mode": "atomic", "idempotency_key": "once"},
        "operations": [{"command": NAMES}, {"command": 'CREATE CONCEPT ?c { TYPE "Person" }'}],
    }
    for _ in range(2):
        assert "Prod" in str(atlas.nexus.execute(request))
    kip.nexus.classify(atlas.ids["thing"], "secret")
    again = atlas.nexus.execute(request)
    assert again["status"] == "succeeded" and "Prod" not in str(again)


def test_an_edit_keeps_the_references_that_its_writer_cannot_see(kip, atlas):
    kip.ids["thing"] = atlas.ids["thing"]
    kip('UPDATE :thing SET STRUCTURAL { ("tags", :tea) }')
    assert atlas("FIND(?x.structural) WHERE { ?x {id: :thing} }") == [{}]
    atlas('UPDATE :thing SET FIELDS {name: "Production"} SET STRUCTURAL { ("tags", :me) }')
    tags = 'FIND(?t.name) WHERE { STRUCTURAL (:thing, "tags", ?t) }'
    assert kip(tags) == ["Tea", "Atlas"] and atlas(tags) == ["Atlas"]


def test_superseding_again_does_not_reveal_a_hidden_successor(kip, member):
    atlas = member(kip.kb, "Atlas", "CxCommons")
    claim = 'ASSERT ?%s (:me, "timezone", "%s") {by: :me, mode: "stated"}'
    atlas(claim % ("old", "+01:00"))
    atlas(claim % ("new", "+02:00") + " SUPERSEDING :old")
    kip.nexus.classify(atlas.ids["new"], "secret")
    again = atlas.refused(claim % ("third", "+03:00") + " SUPERSEDING :old")
    assert again.code == "InvalidLifecycleTransition" and atlas.ids["new"] not in again.message
