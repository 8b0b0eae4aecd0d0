import pytest


@pytest.fixture(autouse=True)
def chain(kip):
    """A → B → C → D → B, with a short cut A → C."""
    kip.concepts("Thing", *"ABCD")
    for near, far in ("ab", "bc", "cd", "db", "ac"):
        kip(f'ENSURE PROPOSITION (:{near}, "part_of", :{far})')
    kip('ENSURE PROPOSITION (:a, "likes", :tea)')


@pytest.mark.parametrize(
    ("pattern", "reached"),
    [
        ('(:a, "part_of"{0}, ?x)', "A"),
        ('(:a, "part_of"{1}, ?x)', "B C"),
        ('(:a, "part_of"{2}, ?x)', "C D"),
        ('(:a, "part_of"{0,1}, ?x)', "A B C"),
        ('(:a, "part_of"{1,}, ?x)', "B C D"),
        ('(:b, "part_of"{3}, ?x)', "B"),
        ('(:b, "part_of"{4,5}, ?x)', "C D"),
        ('(?x, "part_of"{2}, :d)', "A B"),
        ('(?x, "part_of"{1,}, ?x)', "B C D"),
        ('(:a, "part_of"{2} | "likes", ?x)', "C D Tea"),
        ('(:tea, "part_of"{0,5}, ?x)', "Tea"),
        ('("C-99", "part_of"{0,5}, ?x)', ""),
        ('?x {type: "Thing"} (?x, "part_of"{1,}, :b)', "A B C D"),
        ('?x {key: "d"} (?x, "part_of"{1,}, :a)', ""),
        ('(?x, "part_of"{0}, ?y) ?y {type: "Person"}', "Alice Bob Carol"),
    ],
)
def test_reachability(kip, pattern, reached):
    assert kip(f"FIND(?x.name) WHERE {{ {pattern} }} ORDER BY ?x.name") == reached.split()


def test_a_path_does_not_invent_a_proposition(kip):
    assert kip('FIND(?p) WHERE { ?p (:a, "part_of"{2}, :d) }') == [None]


def test_a_path_skips_what_is_archived_and_follows_merges(kip):
    kip('TRANSITION ?p TO "archived" WHERE { ?p (:c, "part_of", :d) }')
    query = 'FIND(?x.name) WHERE { (:b, "part_of"{1,}, ?x) } ORDER BY ?x.name'
    assert kip(query) == ["C"]
    kip("MERGE CONCEPT :d INTO :c")
    assert kip(query) == ["B", "C"]


def test_a_long_chain_is_walked_without_recursion(kip):
    links = " ".join(
        f'CREATE CONCEPT ?n{n} {{ TYPE "Thing" }} ENSURE PROPOSITION (?n{n}, "knows", ?n{n + 1})'
        for n in range(1100)
    )
    kip(f'MUTATE {{ {links} CREATE CONCEPT ?n1100 {{ TYPE "Thing" }} }}')
    assert kip('FIND(COUNT(?x)) WHERE { (:n0, "knows"{1,}, ?x) }') == [1100]


def test_a_walk_past_the_limit_fails_rather_than_stopping_short(kip, monkeypatch):
    monkeypatch.setattr("kip_bridge.limits.SOLUTIONS_PER_QUERY", 100)
    kip.refuses("ResourceExhausted", 'FIND(?x) WHERE { (:b, "part_of"{999999}, ?x) } LIMIT 1')
