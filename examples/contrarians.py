"""A strategy of one's own: how many contrarians does it take to keep voters from agreeing?"""

from koinii import simulation


def contrarian(me):
    """Sides with the minority of those it hears."""
    for issue in me.issues:
        minority = min(issue.text, f"(not {issue})", key=me.count)
        position = me.position(issue)
        if position is None:
            yield {"op": "claim", "sentence": minority}
        elif position.sentence.text != minority:
            yield {"op": "revise", "target": position.handle, "sentence": minority}


scenario = simulation.Scenario(
    name="contrarians",
    rounds=40,
    order="shuffled",
    parameters={"contrarians": 0},
    agents=[
        {"name": "Aye", "count": 8, "strategy": "voter", "claims": ["(aye Motion)"]},
        {"name": "No", "count": 8, "strategy": "voter", "claims": ["(not (aye Motion))"]},
        {"name": "Contrarian", "count": "$contrarians", "strategy": contrarian},
    ],
)

if __name__ == "__main__":
    for row in simulation.sweep(scenario, seeds=8, vary={"contrarians": [0, 1, 4]}).means:
        print(f"{row['contrarians']} contrarians: agreement {row['agreement']:.0%}")
