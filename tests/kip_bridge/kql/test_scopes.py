from itertools import permutations

import pytest


@pytest.fixture(autouse=True)
def facts(kip):
    kip("""MUTATE {
        ENSURE PROPOSITION (:alice, "likes", :tea)
        ENSURE PROPOSITION (:alice, "likes", :coffee)
        ENSURE PROPOSITION (:bob, "likes", :coffee)
        ENSURE PROPOSITION (:carol, "knows", :alice)
    }""")


PEOPLE = '?p {type: "Person"}'


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (
            f'{PEOPLE} OPTIONAL {{ (?p, "likes", ?t) }}',
            "Alice Tea, Alice Coffee, Bob Coffee, Carol -",
        ),
        (
            f'{PEOPLE} OPTIONAL {{ (?p, "likes", ?t) FILTER(?t.name == "Tea") }}',
            "Alice Tea, Bob -, Carol -",
        ),
        (f'{PEOPLE} OPTIONAL {{ (?p, "likes", ?t) }} FILTER(?t.name == "Tea")', "Alice Tea"),
        (f'{PEOPLE} FILTER(IS_NULL(?t)) OPTIONAL {{ (?p, "likes", ?t) }}', "Carol -"),
        # A later pattern binds what OPTIONAL left unbound.
        (f'{PEOPLE} OPTIONAL {{ (?p, "likes", ?t) }} ?t {{key: "tea"}}', "Alice Tea, Carol Tea"),
        # The ?t inside NOT is its own.
        (f'{PEOPLE} NOT {{ (?p, "likes", ?t) }} ?t {{key: "tea"}}', "Carol Tea"),
        (
            f'{PEOPLE} ?t {{type: "Thing"}} NOT {{ (?p, "likes", ?t) }}',
            "Bob Tea, Carol Tea, Carol Coffee",
        ),
        ('?p {key: "bob"} ?t {key: "tea"} NOT { (?x, "knows", ?y) }', ""),
        ('(?p, "likes", ?t) NOT { NOT { (?p, "likes", :tea) } }', "Alice Tea, Alice Coffee"),
        ('?p {key: "alice"} UNION { ?t {key: "tea"} }', "Alice -, - Tea"),
        ('?p {key: "nobody"} UNION { ?t {key: "tea"} } UNION { ?p {key: "bob"} }', "- Tea, Bob -"),
        ('(?p, "likes", :tea) ?t {key: "tea"} UNION { (?p, "likes", ?t) }', None),
        ('?p {key: "alice"} UNION { ?p {key: "bob"} } (?p, "likes", ?t)', None),
        (
            '?p {key: "alice"} FILTER(?p.name == "Alice") '
            'UNION { ?p {key: "bob"} ?t {key: "tea"} }',
            "Alice -, Bob Tea",
        ),
        # A branch inside OPTIONAL starts from nothing, but cannot overwrite the outer ?p.
        (
            f'{PEOPLE} OPTIONAL {{ (?p, "likes", ?t) ?t {{key: "tea"}} '
            'UNION { (?p, "knows", ?t) } }',
            "Alice Tea, Bob -, Carol Alice",
        ),
        (
            f'{PEOPLE} ?t {{key: "tea"}} NOT {{ (?p, "likes", ?t) UNION {{ (?p, "knows", ?x) }} }}',
            "Bob Tea",
        ),
    ],
)
def test_scope(kip, where, rows):
    found = kip(f"FIND(?p.name, ?t.name) WHERE {{ {where} }}")
    rows = "Alice Tea, Alice Coffee, Bob Coffee" if rows is None else rows
    assert ", ".join(" ".join(name or "-" for name in row) for row in found) == rows


def test_solutions_are_distinct_but_projections_are_not(kip):
    assert kip('FIND(?p.name) WHERE { (?p, "likes", ?t) }') == ["Alice", "Alice", "Bob"]
    assert kip('FIND(?p.name) WHERE { (?p, "likes", {type: "Thing"}) }') == ["Alice", "Bob"]


def test_the_order_of_patterns_and_filters_changes_nothing(kip):
    parts = [
        '?q (?p, "likes", ?t)',
        '?t {type: "Thing", name: ?n}',
        '(?c, "knows", ?p)',
        'FILTER(?n != "Tea" && ?c.name == "Carol")',
        '?c {type: "Person"}',
    ]
    for order in permutations(parts):
        assert kip(f"FIND(?p.name, ?n) WHERE {{ {' '.join(order)} }}") == [["Alice", "Coffee"]]


def test_a_cross_product_past_the_limit_is_refused(kip, monkeypatch):
    monkeypatch.setattr("kip_bridge.limits.SOLUTIONS_PER_QUERY", 100)
    kip.refuses("ResourceExhausted", "FIND(?a) WHERE { ?a {} ?b {} ?c {} } LIMIT 1")
