"""The cost of a call across the Clojure bridge, and a conversation's trip to Vaelii and back.

python benchmarks/clojure.py [--calls 20000] [--moves 1000]

The trip is made when KOINII_VAELII_CLASSPATH is set.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from workload import Workload

import koinii
from koinii import clojure, speech_acts

LOOPS = """
(require '[koinii.speech-acts :as acts] '[koinii.core :as k])
(defn nothing [kb n] (dotimes [_ n] (acts/responder-of kb 0)))
(defn claims [kb n]
  (let [run (System/nanoTime)]
    (dotimes [i n] (acts/assert-claim kb 'Atlas (list 'load 'Prod run i)))))
(defn answers [kb n question] (dotimes [_ n] (acts/answers-to kb question)))
"""


def microseconds_each(loop, calls):
    """The best of three, in CPU time of this thread, which leaves out Java's compiler threads."""
    times = []
    for _ in range(3):
        start = time.thread_time()
        loop(calls)
        times.append(time.thread_time() - start)
    return 1e6 * min(times) / calls


def repeated(function, *arguments):
    def loop(calls):
        for _ in range(calls):
            function(*arguments)

    return loop


def measure_calls(calls):
    start = time.perf_counter()
    clojure.evaluate(LOOPS)
    print(f"Starting Java and Clojure: {time.perf_counter() - start:.1f} s")
    kb = koinii.open()
    question = speech_acts.pose_query(kb, "Atlas", "Which version?")
    for number in range(3):
        speech_acts.answer(kb, f"Agent{number}", "Postgres 16", question)
    sentence = koinii.read('(answers Atlas "Postgres 16" (sentexHandle 7))')
    large = koinii.List([sentence] * 10_000)

    def from_there(name, *arguments):
        return lambda calls: clojure.Function(f"user/{name}")(kb, calls, *arguments)

    def claims(calls):
        run = time.perf_counter_ns()
        for number in range(calls):
            speech_acts.assert_claim(kb, "Atlas", f"(load Prod {run} {number})")

    identity = clojure.Function("clojure.core/identity")
    print("Python calls Clojure, microseconds")
    for name, loop, count in (
        ("a function, on an integer", repeated(identity, 1), calls),
        ("a function, on a sentence", repeated(identity, sentence), calls),
        ("to_clojure of a sentence", repeated(clojure.to_clojure, sentence), calls),
        (
            "from_clojure of one",
            repeated(clojure.from_clojure, clojure.to_clojure(sentence)),
            calls,
        ),
        ("a function, on 10,000 sentences", repeated(identity, large), 2),
    ):
        print(f"  {name:32}{microseconds_each(loop, count):10.1f}")
    print(f"{'Clojure calls Python':34}{'bridged':>10}{'in Python':>11}")
    for name, bridged, direct in (
        (
            "a read that finds nothing",
            from_there("nothing"),
            repeated(speech_acts.responder_of, kb, 0),
        ),
        ("a claim, in memory", from_there("claims"), claims),
        (
            "three answers",
            from_there("answers", question),
            repeated(speech_acts.answers_to, kb, question),
        ),
    ):
        there, here = microseconds_each(bridged, calls), microseconds_each(direct, calls)
        print(f"  {name:32}{there:10.1f}{here:11.1f}")


def measure_trip(moves, folder):
    from koinii.clojure import vaelii
    from koinii.clojure.vaelii.vaelii_side import VaeliiSide

    start = time.perf_counter()
    with VaeliiSide():
        print(f"Loading Vaelii: {time.perf_counter() - start:.1f} s")
    workload, back = Workload(koinii.open()), koinii.open()
    workload.run(moves)
    kb, reports = workload.kb, {}
    print(f"A conversation of {moves:,} moves")
    for name, move, base in (("push", vaelii.push, kb), ("pull", vaelii.pull, back)):
        start = time.perf_counter()
        reports[name] = report = move(base, folder)
        print(
            f"  {name}: {report.moved:,} sentexes in {time.perf_counter() - start:.1f} s, "
            f"{len(report.left_out)} left out, {len(report.changed)} changed; "
            f"{report.beliefs:,} beliefs compared, {len(report.differences)} differ"
        )
    print(f"  disputes: {len(kb.disputes())} before, {len(back.disputes())} after")

    claim = max((claim for claim, _, _ in workload.claims), key=lambda c: len(kb.thread(c)))
    handles, text = reports["push"].handles, kb.sentex(claim).text
    retraction = kb.retract(claim)
    with VaeliiSide(folder) as store:
        before = store.holdings().keys()
        store.ask("play", clojure.data.keyed({"op": "retract", "target": handles[claim]}))
        gone = before - store.holdings().keys()
    same = gone == {handles[handle] for handle in retraction.handles}
    print(
        f"  retracting {text} in Vaelii removes {len(gone)} sentexes, "
        f"{'the same as' if same else 'NOT those removed'} here ({len(retraction.swept)} replies)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--moves", type=int, default=1_000)
    options = parser.parse_args()
    measure_calls(options.calls)
    if os.environ.get("KOINII_VAELII_CLASSPATH"):
        with tempfile.TemporaryDirectory() as folder:
            measure_trip(options.moves, Path(folder, "vaelii"))


if __name__ == "__main__":
    main()
