"""What an agent holds, where channels would differ, what hangs on a dispute; the registry."""

import pytest

from tests.koinii.adjudication.scene import NOT_READY, READY


def texts(sentexes):
    return [sentex.text for sentex in sentexes]


def test_an_agent_holds_what_it_claimed_endorsed_and_concluded(scene):
    scene.cyra.endorse(scene.claim)
    scene.cyra.query("When?")
    scene.cyra.claim("(implies (up ?x) (fine ?x))")
    scene.cyra.claim("(up Web)")
    scene.cyra.disregard(scene.cyra.claim("(up Db)"))
    scene.kb.channel("CxOps").join("Cyra").claim("(up Api)")
    here = [READY, "(implies (up ?x) (fine ?x))", "(up Web)", "(fine Web)"]
    assert texts(scene.cyra.holds()) == here
    assert texts(scene.kb.held_by("AgentCyra")) == [*here, "(up Api)"]
    assert texts(scene.boreas.holds()) == [NOT_READY]
    before = scene.kb.head
    scene.deploy.rule("Judge", scene.claim, NOT_READY)
    assert texts(scene.cyra.holds()) == here[1:]
    assert texts(scene.cyra.holds(as_of=before)) == here
    assert scene.refusal(scene.kb.held_by, "Nobody") == "unknown-agent"


def test_convening_finds_new_disagreements_and_stores_nothing(scene):
    ops = scene.kb.channel("CxOps")
    dune = ops.join("Dune")
    scene.atlas.claim("(up Web)")
    dune.claim("(not (up Web))")
    scene.kb.assert_("(not (up Db))", "CxOps", "Admin", "monotonic")
    scene.cyra.claim("(up Db)")
    scene.cyra.claim("(implies (crashed ?x) (not (up ?x)))")
    dune.claim("(crashed Api)")
    dune.claim("(up Api)")
    before = scene.kb.head, scene.kb.match("?anything")
    found = {
        str(d.sentence): (d.supporters, d.opponents) for d in scene.kb.convene(ops, "CxDeploy")
    }
    assert found == {
        "(up Web)": (["Atlas"], ["Dune"]),
        "(up Db)": (["Cyra"], ["Admin"]),
        "(up Api)": (["Dune"], []),
    }
    assert (scene.kb.head, scene.kb.match("?anything")) == before
    assert scene.refusal(scene.kb.convene, ops, "CxOps") == "bad-input"


def test_a_conclusion_is_contested_until_it_has_an_undisputed_proof(scene):
    def contested():
        found = scene.deploy.contested_conclusions()
        return {each.conclusion.text: texts(each.premises) for each in found}

    scene.cyra.claim("(implies (ready ?x) (ships ?x))")
    scene.cyra.claim("(implies (ships ?x) (announced ?x))")
    assert contested() == {"(ships Release)": [READY], "(announced Release)": [READY]}
    scene.cyra.claim("(implies (promised ?x) (announced ?x))")
    scene.atlas.claim("(promised Release)")
    assert contested() == {"(ships Release)": [READY]}
    scene.deploy.rule("Judge", scene.claim, READY)
    assert contested() == {}


def test_the_registry_keeps_what_is_not_given(scene):
    scene.kb.register("Atlas", display_name="Atlas (builds)", trust=0.5)
    scene.kb.register("AgentAtlas", trust=0)
    assert scene.kb.agents()[:2] == [
        ("Atlas", "Atlas (builds)", 0, "CxAtlas"),
        ("Boreas", "Boreas", None, "CxBoreas"),
    ]
    head = scene.kb.head
    scene.kb.register("Atlas", trust=0)
    assert scene.kb.head == head


@pytest.mark.parametrize("given", [{"trust": 2}, {"trust": "high"}, {"display_name": 7}])
def test_the_registry_refuses_bad_values(scene, given):
    assert scene.refusal(scene.kb.register, "Dune", **given) == "bad-input"


def test_an_agent_cannot_write_the_registry(scene):
    assert scene.refusal(scene.atlas.claim, '(registeredAgent Atlas "Boss" 1.0)') == "reserved"
