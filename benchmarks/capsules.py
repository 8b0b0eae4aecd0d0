"""Export and import of large Capsules: `python benchmarks/capsules.py [RECORDS ...]`.

Each size is timed between two files, from the knowledge base to JSON bytes and back, for KIP
Assertions and for a conversation. The target is 5,000 records a second each way, at every size.
"""

import argparse
import gc
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

import koinii
from kip_bridge import Capsules, Nexus

TARGET = 5000
PREFERENCE = """MUTATE {
    CREATE CONCEPT ?thing { TYPE "Preference" NAME :name }
    CREATE EVIDENCE ?said { SET FIELDS {evidence_class: "user_statement", payload: :words} }
    ASSERT (:person, "prefers", ?thing) {by: :person, mode: "stated", evidence: ?said}
}"""


def assertions(kb: koinii.KnowledgeBase, records: int) -> None:
    nexus = Nexus(kb)
    for number in range(records // 4):
        if number % 100 == 0:
            made = nexus.run('CREATE CONCEPT ?p { TYPE "Person" NAME :n }', n=f"Person {number}")
        words = f"I would rather have option {number}, if that is all right."
        nexus.run(PREFERENCE, person=made["handles"]["p"], name=f"Option {number}", words=words)


def conversation(kb: koinii.KnowledgeBase, records: int) -> None:
    """Each round of seven moves makes fourteen records."""
    agents = [kb.channel("CxTeam").join(f"Member{number}") for number in range(20)]
    for number in range(records // 14):
        first, second, third = (agents[(number + step) % len(agents)] for step in range(3))
        claim = first.claim(f"(runsOn Service{number} Host{number % 50})")
        second.endorse(claim)
        third.dispute(claim, reason=f"It moved in week {number}.")
        first.answer(second.query(f"Who owns service {number}?"), f"Team {number % 7}")
    Nexus(kb)


def measure(fill: Callable[[koinii.KnowledgeBase, int], None], records: int, folder: Path) -> bool:
    with koinii.open(folder / "home.db") as home, koinii.open(folder / "away.db") as away:
        with home.transaction():
            fill(home, records)
        gc.collect()
        start = time.process_time()
        capsule = Capsules(home).export()
        content, count = orjson.dumps(capsule), len(capsule["payload"]["records"])
        exporting = time.process_time() - start
        del capsule
        start = time.process_time()
        report = Capsules(away).import_(content)
        importing = time.process_time() - start
    assert sum(report["created"].values()) == count
    rates = f"export {count / exporting:8,.0f}/s  import {count / importing:7,.0f}/s"
    print(f"{fill.__name__:13}{count:9,} records {len(content) / 1e6:6.1f} MB  {rates}", flush=True)
    return count / max(exporting, importing) >= TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="*", type=int, default=[10_000, 100_000])
    sizes, met = parser.parse_args().records, []
    print("Records a second of processor time.")
    for fill in (assertions, conversation):
        for records in sizes:
            with TemporaryDirectory() as folder:
                met.append(measure(fill, records, Path(folder)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
