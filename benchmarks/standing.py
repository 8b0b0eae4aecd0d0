"""Time `channel.standing()` on debates of several shapes: python benchmarks/standing.py [MOVES]"""

import random
import sys
import time
from collections import Counter

import koinii

LIMIT_SECONDS_PER_MOVE = 2 / 100_000


def mixed(channel: koinii.Channel, moves: int) -> None:
    """Claims, endorsements, disputes and justifications that cite other claims, at random."""
    chance = random.Random(1)
    agents = [channel.join(f"Speaker{number}") for number in range(20)]
    claims = [agents[0].claim("(holds Topic0)")]
    for number in range(1, moves):
        agent, target, roll = chance.choice(agents), chance.choice(claims), chance.random()
        if roll < 0.5:
            claims.append(agent.claim(f"(holds Topic{number})"))
        elif roll < 0.65:
            agent.endorse(target)
        elif roll < 0.8:
            agent.dispute(target, koinii.cite(chance.choice(claims)) if roll < 0.73 else None)
        else:
            agent.justify(target, koinii.cite(*chance.choices(claims, k=2)))


def split(channel: koinii.Channel, moves: int) -> None:
    """One sentence, 100 agents against 100, all giving reasons."""
    agents = [channel.join(f"Speaker{number}") for number in range(200)]
    sides = [
        agent.claim("(not (up Prod))" if n % 2 else "(up Prod)") for n, agent in enumerate(agents)
    ]
    for number in range(moves - len(agents)):
        agents[number % 200].justify(sides[number % 200], f"Reason {number}")


def chain(channel: koinii.Channel, moves: int) -> None:
    """Each claim is disputed on the ground of the one before, so each label waits for the last."""
    agents = channel.join("Atlas"), channel.join("Boreas")
    ground = agents[0].claim("(holds Step0)")
    for number in range(1, moves // 2):
        claim = agents[number % 2].claim(f"(holds Step{number})")
        agents[1 - number % 2].dispute(claim, koinii.cite(ground))
        ground = claim


def main(moves: int) -> None:
    for shape in (mixed, split, chain):
        with koinii.open() as kb:
            channel = kb.channel("CxDebate")
            with kb.transaction():
                shape(channel, moves)
            started = time.process_time()
            standings = channel.standing()
            seconds = time.process_time() - started
        labels = dict(Counter(standing.label for standing in standings.values()))
        verdict = "ok" if seconds < moves * LIMIT_SECONDS_PER_MOVE else "SLOW"
        print(f"{shape.__name__:6} {moves:,} moves  {seconds:.2f} s CPU  {verdict}  {labels}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
