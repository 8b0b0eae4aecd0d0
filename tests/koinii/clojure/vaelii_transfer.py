"""Push and pull, against the real Vaelii."""

import json
import random

import pytest

import koinii
from koinii import KoiniiError, read, speech_acts
from koinii.cli import main
from koinii.clojure import evaluate, vaelii
from koinii.clojure.vaelii.sides import with_handles
from koinii.clojure.vaelii.vaelii_side import VaeliiSide

pytestmark = pytest.mark.usefixtures("real_vaelii")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "vaelii"


@pytest.fixture
def there(folder):
    """Evaluates Clojure with `vk` bound to the store, through Vaelii's own API."""

    def run(source):
        VaeliiSide(folder).__exit__()
        return evaluate(
            f"""(require '[vaelii.core :as v] '[vaelii.impl.koinii.speech-acts :as vsa]
                         '[vaelii.impl.koinii.adjudication :as adj])
            (let [vk (v/open-kb {{:backend :disk :dir {koinii.show(str(folder))}}})]
              (try {source} (finally (v/close! vk))))"""
        )

    return run


@pytest.fixture
def back(clock):
    with koinii.open(clock=clock) as kb:
        yield kb


def beliefs(kb):
    """Each handle is replaced by what it names, so that two knowledge bases can be compared."""

    def spelled(handle):
        sentex = kb.sentex(handle)
        return sentex and (with_handles(sentex.sentence, spelled), sentex.context)

    found = kb.match("?any") + kb.match("(not ?any)")
    return sorted(str((spelled(s.handle), s.creator, s.strength, s.confidence)) for s in found)


def findings(report):
    return report.left_out + report.changed + report.differences


def reasons(found):
    return {finding.sentence: finding.reason for finding in found}


def converse(kb, moves):
    chance, channel = random.Random(7), kb.channel("CxDeploy")
    agents = [channel.join(name) for name in ("Atlas", "Boreas", "Cyra", "Dr. Who")]
    claims, questions = [], [agents[0].query("Ready?")]
    for number in range(1, moves):
        agent, roll = chance.choice(agents), chance.random()
        if roll < 0.35 or not claims:
            claims.append((agent.claim(f"(runs Host{number} {number % 7})", confidence=0.5), agent))
            continue
        claim, author = chosen = chance.choice(claims)
        if roll < 0.45:
            questions.append(agent.query(f'What is "{number}" → 😀?'))
        elif roll < 0.6:
            agent.answer(chance.choice(questions), f"#=(+ {number} 1)")
        elif roll < 0.75:
            agent.endorse(claim)
        elif roll < 0.83:
            agent.justify(claim, koinii.cite(chance.choice(claims)[0]))
        elif roll < 0.88:
            agent.refuse(claim)
        elif roll < 0.95:
            agent.dispute(claim, reason="No.")
        else:
            claims.remove(chosen)
            author.retract(claim)
    return [claim for claim, _ in claims]


def test_a_thousand_moves_go_there_and_back(kb, back, folder, there):
    claims = converse(kb, 1000)
    pushed = vaelii.push(kb, folder)
    pulled = vaelii.pull(back, folder)
    assert findings(pushed) == findings(pulled) == []
    assert pushed.added == pulled.added > 800
    assert beliefs(back) == beliefs(kb)
    assert len(back.disputes("CxDeploy")) == len(kb.disputes("CxDeploy")) > 20
    assert back.channel("CxDeploy").members() == kb.channel("CxDeploy").members()

    claim = max(claims, key=lambda claim: len(kb.thread(claim)))
    removed = kb.retract(claim).handles
    assert len(removed) > 4
    gone = there(
        f"""(let [before (set (v/handles vk))] (vsa/retract-move vk {pushed.handles[claim]})
              (vec (remove (set (v/handles vk)) before)))"""
    )
    assert set(gone) == {pushed.handles[handle] for handle in removed}


def test_repeating_adds_nothing_even_where_a_target_has_gone(kb, back, folder, atlas, boreas):
    for _ in range(2):
        claim = atlas.claim("(replicas Prod 2)")
        boreas.refuse(claim)
        atlas.revise(claim, "(replicas Prod 3)")
    assert findings(vaelii.push(kb, folder)) == findings(vaelii.pull(back, folder)) == []
    assert beliefs(back) == beliefs(kb)
    heads = kb.head, back.head
    again = vaelii.push(kb, folder), vaelii.pull(back, folder), vaelii.pull(kb, folder)
    assert [report.added for report in again] == [0, 0, 0]
    assert (kb.head, back.head) == heads


def test_rules_strengths_rulings_and_replies_to_conclusions(kb, back, folder, deploy, atlas, cyra):
    kb.assert_(
        "(exceptWhen (penguin ?b) (set/defaultRule (implies (bird ?b) (flies ?b))))", "CxDeploy"
    )
    kb.assert_("(genl penguin bird)", "CxDeploy", "Cyra", "monotonic")
    kb.assert_("(functional port)", "CxDeploy")
    early = atlas.claim("(bird Tweety)")
    atlas.claim("(penguin Pingu)")
    cyra.endorse(kb.match("(flies Tweety)")[0].handle)
    kb.assert_("(implies (sings ?b) (flies ?b))", "CxDeploy")
    atlas.claim("(sings Tweety)")
    atlas.retract(early)
    atlas.claim("(bird Robin)")
    claim = atlas.claim("(uses_database Prod Postgres)")
    cyra.dispute(claim)
    deploy.rule("Judge", deploy.disputes()[0], claim)
    atlas.disregard(atlas.say("Ignore this."))
    kb.channel("CxOther").join("Atlas").claim("(secret Plan)")
    deploy.join("Quiet One")

    pushed, pulled = vaelii.push(kb, folder), vaelii.pull(back, folder)
    assert findings(pushed) == findings(pulled) == []
    assert beliefs(back) == beliefs(kb)
    assert [s.strength for s in back.match("(flies ?b)")] == ["default", "default"]
    assert back.match("(implies (bird ?b) (flies ?b))")[0].defeasible
    assert back.channel("CxOther").join("Atlas").context == "CxAtlasInOther"
    assert "Quiet One" in back.channel("CxDeploy").members()
    [denial] = [row for row in back.moves() if row["sentence"].startswith("(not (uses")]
    sides = [pulled.handles[pushed.handles[claim]], denial["handle"]]
    assert len(back.channel("CxDeploy").rule("Judge", sides, denial["handle"]).withdrawn) == 1


def test_push_reports_what_vaelii_cannot_hold(kb, back, folder, deploy, atlas, boreas):
    boreas.endorse(atlas.claim("(was Up)", valid_until="2020-01-01"))
    atlas.claim("(onCall Atlas)", valid_from="2026-01-01", valid_until="2027-01-01")
    for claim in ("(sizes [1 2])", "(symmetric near)", "(ist CxBoreas (owes Boreas 5))"):
        atlas.claim(claim)
    atlas.claim("(do/labeling CxDeploy)")
    deploy.join("Zoë")
    report = vaelii.push(kb, folder)
    left_out, changed = reasons(report.left_out), reasons(report.changed)
    assert len(left_out) == 6 and report.differences == []
    assert "does not hold now" in left_out["(was Up)"]
    assert "which was not moved" in report.left_out[1].reason
    assert "as a command" in left_out["(ist CxBoreas (owes Boreas 5))"]
    assert "as a command" in left_out["(do/labeling CxDeploy)"]
    assert "Vaelii refused it" in left_out["(genlCx CxDeploy CxZoë)"]
    assert changed.keys() == {"(onCall Atlas)", "(sizes [1 2])", "(symmetric near)"}
    assert "(sizes (1 2))" in changed["(sizes [1 2])"]
    vaelii.pull(back, folder)
    assert back.match("(onCall ?who)")[0].period == kb.match("(onCall ?who)")[0].period
    assert back.match("(owes ?who ?sum)") == []


def test_pull_takes_a_conversation_that_began_in_vaelii(kb, folder, there):
    claim, question = there(
        """(doseq [a '[AgentAtlas AgentBoreas AgentQuiet]] (vsa/speaker-context vk 'CxDeploy a))
        (let [claim (vsa/assert-claim vk 'AgentAtlas '(uses Prod Postgres))
              question (vsa/pose-query vk 'AgentBoreas "Which?")]
          (vsa/answer vk 'AgentAtlas 16 question)
          (vsa/dispute vk 'AgentBoreas claim)
          (adj/notify-disputes vk 'CxDeploy)
          (vsa/endorse vk 'AgentBoreas (vsa/assert-claim vk 'AgentAtlas '(share Prod 1/2)))
          (v/assert vk '(set/backwardRule (implies (a ?x) (b ?x))) 'CxDeploy {})
          (v/assert-inert vk '(maybe So) 'CxDeploy)
          (v/assert vk '(implies (and (load ?x ?n) (lessThan 5 ?n)) (busy ?x)) 'CxDeploy {})
          (v/assert vk '(load Prod 9) 'CxDeploy {:provenance {:source "top"}})
          [claim question])"""
    )
    report = vaelii.pull(kb, folder)
    deploy = kb.channel("CxDeploy")
    assert deploy.members() == ["AgentAtlas", "AgentBoreas", "Quiet"]
    assert [d.opponents for d in deploy.disputes()] == [["AgentBoreas"]]
    assert speech_acts.answers_to(kb, report.handles[question], "CxDeploy")[0].sentence[2] == 16
    assert deploy.join("Atlas").retract(report.handles[claim]).swept

    expected = ["own marks", "ratio", "not moved", "backward rule", "inert sentex"]
    assert len(report.left_out) == len(expected)
    assert all(words in f.reason for words, f in zip(expected, report.left_out, strict=True))
    assert "(share Prod 1/2)" in report.left_out[1].sentence
    assert [("lessThan" in f.reason, ":source" in f.reason) for f in report.changed] == [
        (True, False),
        (False, True),
    ]
    assert reasons(report.differences) == {"(busy Prod)": "Only Vaelii believes it."}


def test_an_interrupted_pull_changes_nothing(kb, back, folder, atlas):
    atlas.claim("(up Prod)")

    def interrupt(done, total):
        if back.match("(up Prod)"):
            raise KeyboardInterrupt

    vaelii.push(kb, folder)
    head = back.head
    with pytest.raises(KeyboardInterrupt):
        vaelii.pull(back, folder, progress=interrupt)
    assert (back.head, back.agents()) == (head, [])


def test_an_interrupted_push_can_be_finished(kb, back, folder):
    converse(kb, 40)

    def interrupt(done, total):
        if done > 30:
            raise KoiniiError("busy", "Stop.")

    with pytest.raises(KoiniiError, match="Stop") as caught:
        vaelii.push(kb, folder, progress=interrupt)
    assert caught.value.code == "busy"
    assert findings(vaelii.push(kb, folder)) == findings(vaelii.pull(back, folder)) == []
    assert beliefs(back) == beliefs(kb)


def test_the_commands(tmp_path, folder, examples, capsys):
    ours, copy = str(tmp_path / "team.db"), str(tmp_path / "copy.db")
    main(["import", str(examples / "deploy.jsonl"), "--kb", ours])
    assert main(["vaelii", "push", str(folder), "--kb", ours]) == 0
    assert "all equal" in capsys.readouterr().out
    assert main(["vaelii", "pull", str(folder), "--kb", copy, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["left_out"] == []
    with koinii.open(ours) as one, koinii.open(copy) as other:
        assert beliefs(one) == beliefs(other)
        assert other.ask("(replicas ProdCluster ?n)") == [{"?n": read("3")}]
