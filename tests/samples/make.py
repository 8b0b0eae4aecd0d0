"""Makes the sample of the current format version, which every later Koinii must open.

python -m tests.samples.make

Once a format version is released its sample is never made again.
"""

import tempfile
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import kip_bridge
import koinii
from contexts.store.schema import FORMAT_VERSION
from kip_bridge.capsules.api import Capsules
from koinii import tokens
from tests.faults.mixed import ASSERT, PACKAGE

HERE = Path(__file__).parent
START = datetime(2026, 6, 1, tzinfo=UTC)


def fill(kb):
    """Moves of every kind, and rows in the tables of each layer."""
    converse(kb)
    reason(kb)
    govern(kb)
    use_kip(kb)
    take_a_capsule(kb)


def converse(kb):
    deploy = kb.channel("CxDeploy")
    atlas, boreas, cyra = (deploy.join(name) for name in ("Atlas", "Boreas", "Cyra 数据"))
    claim = atlas.claim("(usesDatabase Prod Postgres)", confidence=0.9, key="first")
    boreas.endorse(claim)
    cyra.dispute(claim, reason="We moved in May.")
    atlas.answer(boreas.query("Which version?"), {"major": 16})
    boreas.justify(claim, koinii.cite(boreas.say("Café 数据库 🦉 is in the runbook."), claim))
    boreas.vote(claim, "for")
    port = atlas.claim("(port Prod 5432)")
    boreas.endorse(port)
    atlas.revise(port, "(port Prod 6432)")
    gone = cyra.say("Never mind.")
    cyra.retract(gone)
    boreas.refuse(gone)
    cyra.not_understood(claim)
    atlas.disregard(atlas.say("Ignore this."))
    kb.register("Dora", trust=0.5)
    with kb.transaction():
        # Enough to fill a block of the word index.
        for number in range(60):
            kb.assert_(f"(reading Sensor {number} Celsius)", "CxDeploy")


def reason(kb):
    for sentence in (
        "(exceptWhen (penguin ?x) (set/defaultRule (implies (bird ?x) (flies ?x))))",
        "(genl penguin bird)",
        "(bird Tweety)",
        "(bird Pingu)",
        "(penguin Pingu)",
        "(implies (near ?a ?b) (near ?b ?a))",
        "(near Dock Gate)",
        "(functional floors)",
        "(floors Tower 3)",
    ):
        kb.assert_(sentence, "CxDeploy")
    kb.assert_("(open Gate)", "CxDeploy", valid_from="2026-01-01", valid_until="2027-01-01")
    kb.assert_("(not (open Gate))", "CxDeploy", strength="monotonic", valid_from="2026-09-01")


def govern(kb):
    secret = kb.channel("CxDeploy").agent("Atlas").say("The vault code is 7431.")
    kb.governance.classify(secret, "secret")
    kb.governance.grant("reader", "read", channel="CxDeploy")
    kb.governance.bind("reader", "Boreas")
    tokens.create(kb, principal="reader")


def use_kip(kb):
    nexus = kip_bridge.Nexus(kb)
    nexus.install_package(PACKAGE)

    def made(command, **parameters):
        return {"id": next(iter(nexus.run(command, **parameters)["handles"].values()))}

    person = 'CREATE CONCEPT ?p { TYPE "Person" NAME :name }'
    alice, mallory = made(person, name="Alice"), made(person, name="Mallory")
    evidence = 'CREATE EVIDENCE ?e { SET FIELDS { evidence_class: "message", payload: :text } }'
    note = made(evidence, text="Paris " + " ".join(map(str, range(1000, 1500))))
    first = nexus.run(ASSERT, who=alice, zone="+08:00")["handles"]["a"]
    citing = ASSERT.replace("mode:", "evidence: :note, confidence: 0.9, mode:")
    nexus.run(f"{citing} SUPERSEDING :old", who=alice, zone="+01:00", note=note, old=first)
    activity = 'CREATE ACTIVITY ?x { SET FIELDS { activity_class: "review" } }'
    nexus.execute(
        {
            "kip": "2.0",
            "execution": {"mode": "atomic", "idempotency_key": "once"},
            "operations": [{"command": activity}],
        }
    )
    nexus.run('PURGE :who CONFIRM "PURGE"', who=mallory["id"])


def take_a_capsule(kb):
    with koinii.open(clock=lambda: START) as other:
        other.channel("CxHarbour").join("Tern").claim("(berth Kittiwake North)")
        Capsules(kb).import_(Capsules(other).export())


def main():
    minutes = count()
    target = HERE / f"format-{FORMAT_VERSION}.koinii"
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "sample.db")
        with koinii.open(draft, clock=lambda: START + timedelta(minutes=next(minutes))) as kb:
            fill(kb)
        target.write_bytes(draft.read_bytes())
    print(f"{target}: {target.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
