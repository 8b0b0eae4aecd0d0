"""Changes that keep JSON well formed, which changes to bytes seldom do."""

import json
import random

_ODD_VALUES = [
    None, True, 0, -1, 1.5, 2**31, 2**63, 10**30, 1e308, float("nan"), "", " ", "\0", "\ud800",
    "x" * 300, "(", "?x", "(sentexHandle 0)", "C-0", "A-99999999999999999999", "CxSystemKip",
    "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", [], {}, [[]], [None], {"id": None},
]  # fmt: skip


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def changed_json(data, seed):
    """`data`, which is JSON or JSON lines, with one value changed; None if it is neither."""
    chance = random.Random(seed)
    try:
        try:
            documents = [json.loads(data)]
        except ValueError:
            documents = list(map(json.loads, data.splitlines()))
        places = list(_places(documents))
        (parent, key), (other, other_key) = chance.choices(places, k=2)
    except (ValueError, IndexError, RecursionError):
        return None
    match chance.randrange(5):
        case 0:
            del parent[key]
        case 1:
            parent[key] = json.loads(json.dumps(other[other_key]))
        case 2:
            alike = [place[name] for place, name in places if name == key]
            parent[key] = json.loads(json.dumps(chance.choice(alike)))
        case _:
            parent[key] = chance.choice(_ODD_VALUES)
    return "\n".join(map(json.dumps, documents)).encode()
