"""What rules, recursion, large disputes and late joins cost, in CPU time, in memory.

python benchmarks/reasoning.py [rules] [chain] [split] [joins] [runaway] [--json]
"""

import argparse
import json
import statistics
import time
from contextlib import suppress

import koinii

BASE = "(implies (parent ?x ?y) (ancestor ?x ?y))"
STEP = "(implies (and (parent ?x ?y) (ancestor ?y ?z)) (ancestor ?x ?z))"
IDLE_RULES = {
    "on other predicates": "(implies (other{n} ?x ?y) (seen ?x))",
    "with other constants": "(implies (uses ?x Other{n}) (seen ?x))",
    "with one constant shared": "(implies (uses Web Other{n}) (seen Other{n}))",
}


def seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def typical(read):
    return statistics.median(seconds(read) for _ in range(5))


def claim_each(agent, sentences):
    return [agent.claim(sentence) for sentence in sentences]


def rules():
    """The two knowledge bases take turns, so that load on the machine falls on both."""
    figures = {}
    for name, rule in IDLE_RULES.items():
        bare, loaded = (koinii.open().channel("CxBench").join("Atlas") for _ in range(2))
        claim_each(loaded, [rule.format(n=n) for n in range(1000)])
        claim_each(bare, [f"(filler{n % 7} Other{n})" for n in range(1000)])
        ratios = []
        for turn in range(60):
            # Each has its own sentences, or the second would find their symbols already read.
            ours, theirs = ([f"(uses Web {tag}{turn}x{n})" for n in range(200)] for tag in "AB")
            ratios.append(seconds(claim_each, loaded, ours) / seconds(claim_each, bare, theirs))
        figures[f"1,000 idle rules {name}, % added"] = 100 * (statistics.median(ratios) - 1)
    return figures


def chain(sizes=(100, 300, 600)):
    figures = {}
    for size in sizes:
        links = [f"(parent P{n} P{n + 1})" for n in range(size)]
        orders = {
            "rules first": [BASE, STEP, *links],
            "rules first, links reversed": [BASE, STEP, *reversed(links)],
            "rules last": [*links, STEP, BASE],
        }
        for name, sentences in orders.items():
            kb = koinii.open()
            agent = kb.channel("CxBench").join("Atlas")
            firings = size * (size + 1) // 2
            spent = seconds(claim_each, agent, sentences)
            figures[f"{size} links, {name}, µs a firing"] = 1e6 * spent / firings
        middle = size // 2
        spent = seconds(agent.retract, agent.claim(links[middle]))
        lost = (middle + 1) * (size - middle)
        assert len(kb.match("(ancestor ?x ?y)")) == firings - lost
        figures[f"{size} links, middle retracted, µs a firing"] = 1e6 * spent / lost
    return figures


def split():
    figures = {}
    for size in (100, 1000):
        channel = koinii.open().channel("CxBench")
        for number in range(size):
            claim = channel.join(f"Pro{number}").claim("(ready Release)")
            channel.join(f"Con{number}").claim("(not (ready Release))")
        (dispute,) = channel.disputes()
        assert len(dispute.supporters) == len(dispute.opponents) == size
        label = f"{size:,} against {size:,}"
        figures[f"{label}, read, ms"] = 1000 * typical(channel.disputes)
        figures[f"{label}, notify, ms"] = 1000 * seconds(channel.notify)
        figures[f"{label}, read once notified, ms"] = 1000 * typical(channel.disputes)
        figures[f"{label}, ruling, ms"] = 1000 * seconds(channel.rule, "Judge", dispute, claim)
        assert not channel.disputes()
    return figures


def joins():
    empty, busy = (koinii.open().channel("CxBench") for _ in range(2))
    speakers = [busy.join(f"Early{n}") for n in range(20)]
    with busy.kb.transaction():
        for number in range(50_000):
            claim = speakers[number % 20].claim(f"(uses Thing{number} Postgres)")
            replier = speakers[(number + 1) % 20]
            (replier.endorse if number % 10 else replier.dispute)(claim)
    spent = {empty: 0.0, busy: 0.0}
    for number in range(1000):
        for channel in spent:
            spent[channel] += seconds(channel.join, f"Late{number}")
    return {
        "1,000 join an empty channel, µs each": 1000 * spent[empty],
        "1,000 join after 100,000 moves, µs each": 1000 * spent[busy],
    }


def runaway():
    numbers = [f"(n N{number})" for number in range(200)]
    steps = [f"(next N{number} N{number + 1})" for number in range(1500)]
    links = [f"(parent P{number} P{number + 1})" for number in range(1000)]
    dense = [f"(edge N{one} N{other})" for one in range(130) for other in range(one)]
    walk = "(implies (and (at ?x ?a) (next ?a ?b)) (at ?x ?b))"
    triples = "(implies (and (go) (n ?x) (n ?y) (n ?z)) (triple ?x ?y ?z))"
    cases = {
        "deeper terms": [*numbers, "(implies (n ?x) (n (next ?x)))"],
        "doubling terms": [*numbers, "(implies (n ?x) (n (pair ?x ?x)))"],
        "8 million triples": [*numbers, "(go)", triples],
        "the same, set off by a fact": [*numbers, triples, "(go)"],
        "200 walks of 1,500 steps": [*numbers, *steps, "(implies (n ?x) (at ?x N0))", walk],
        "ancestors of 1,000 links": [*links, STEP, BASE],
        "a join that finds nothing": [
            *dense,
            "(implies (and (edge ?a ?b) (edge ?b ?c) (edge ?c ?d) (edge ?d ?a)) (ring ?a))",
        ],
    }
    queries = {
        "8 million triples": "(and (n ?x) (n ?y) (n ?z))",
        "long paths": "(and (edge ?a ?b) (edge ?b ?c) (edge ?c ?d) (edge ?d ?a))",
    }

    def refuse(call, sentence):
        with suppress(koinii.KoiniiError):
            call(sentence)
            raise AssertionError(f"{sentence} was not refused")

    def knowing(sentences):
        agent = koinii.open().channel("CxBench").join("Atlas")
        claim_each(agent, sentences)
        return agent

    figures = {
        f"runaway rule, {name}, refused in s": seconds(refuse, knowing(case[:-1]).claim, case[-1])
        for name, case in cases.items()
    }
    ask = knowing(numbers + dense).channel.ask
    return figures | {
        f"ask, {name}, refused in s": seconds(refuse, ask, query) for name, query in queries.items()
    }


def main():
    parts = {part.__name__: part for part in (rules, chain, split, joins, runaway)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="which to run; all by default")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"no part is called {', '.join(unknown)}")
    figures = {}
    for part in arguments.parts or parts:
        figures |= (found := parts[part]())
        for name, value in () if arguments.json else found.items():
            print(f"{name:58}{value:10,.1f}", flush=True)
    if arguments.json:
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
