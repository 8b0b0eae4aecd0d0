"""How fast simulations run in memory, and whether their cost grows linearly.

python benchmarks/simulation.py [--scale 0.1]
"""

import argparse
import time

from koinii import List, Symbol, simulation

AGENTS, ROUNDS = 200, 500
TARGET_SECONDS = 15


def chatter(me):
    """One move a turn, most of them replies to something just heard."""
    roll, news = me.random.random(), me.news
    fresh = List((Symbol("observed"), Symbol(me.name), me.round))
    heard = me.random.choice(news) if news else None
    if heard and heard.op == "query":
        return {"op": "answer", "target": heard.handle, "content": f"Seen in round {me.round}."}
    if heard and heard.op == "claim" and roll < 0.8:
        if roll < 0.1:
            return {"op": "dispute", "target": heard.handle}
        if roll < 0.25:
            return {"op": "justify", "target": heard.handle, "ground": "I saw it too."}
        return {"op": "endorse", "target": heard.handle}
    if roll > 0.9:
        return {"op": "query", "question": f"What happened in round {me.round}?"}
    return {"op": "claim", "sentence": fresh}


def talk(network, order):
    def scenario(agents, rounds):
        group = {"name": "Member", "count": agents, "strategy": chatter}
        return simulation.Scenario(agents=[group], network=network, order=order, rounds=rounds)

    return scenario


def revisions(agents, rounds):
    """The dearest move on every turn: with full noise, each voter revises its claim."""
    half = agents // 2
    return simulation.load("voter").with_parameters(ayes=half, noes=half, noise=1, rounds=rounds)


WORKLOADS = {
    "mixed moves, complete, turns": talk("complete", "turns"),
    "mixed moves, small world, simultaneous": talk("small-world", "simultaneous"),
    "revisions, complete, shuffled": revisions,
}


def measure(label, scenario):
    start = time.process_time()
    result = simulation.run(scenario, seed=1)
    seconds, moves = time.process_time() - start, result.summary["moves"]
    size = f"{len(scenario.names):>5,} agents {result.summary['rounds']:>4} rounds"
    print(f"{label:40}{size}{moves:>9,} moves{seconds:7.2f} s{1e6 * seconds / moves:7.0f} µs/move")
    result.kb.close()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full rounds")
    rounds = max(10, round(ROUNDS * parser.parse_args().scale))
    print("CPU time, setting up included")
    slowest = 0.0
    for label, scenario in WORKLOADS.items():
        measure(label, scenario(AGENTS, rounds // 10))
        slowest = max(slowest, measure(label, scenario(AGENTS, rounds)))
    for agents in (AGENTS, 10 * AGENTS):
        measure("mixed moves, small world", talk("small-world", "turns")(agents, 10))
        town = {"neighbours": agents, "witnesses": agents // 50}
        measure("rumour", simulation.load("rumour").with_parameters(**town))
    if rounds == ROUNDS:
        print(f"Slowest full run: {slowest:.1f} s; the target is under {TARGET_SECONDS} s.")


if __name__ == "__main__":
    main()
