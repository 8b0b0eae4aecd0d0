import pytest


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 == 1.0", True),
        ("1 == true", False),
        ('1 != "1"', True),
        ('"a" < "b" && 2 >= 2 && 1 <= 1.5', True),
        ('"2" > 1', None),
        ("-?x.attributes.n < 0", True),
        ("?x.missing == null", None),
        ("!(?x.missing == 1)", None),
        ("true || ?x.missing > 1", True),
        ("false && ?x.missing > 1", False),
        ("true && ?x.missing > 1", None),
        ('IN(?x.name, ["Alice", "Bob"])', True),
        ("IN(?x.name, [])", False),
        ("IN(?x.missing, [null])", None),
        ("IN(?x, [:bob, :alice])", True),
        ('?x == :alice && ?x == "C-1" && ?x.id == "C-1" && ?x != :bob', True),
        ('CONTAINS(?x.name, "lic") && STARTS_WITH(?x.name, "Al") && ENDS_WITH(?x.name, "e")', True),
        ('CONTAINS(?x.name, "ALICE")', False),
        ('CONTAINS(?x.attributes.n, "3")', None),
        ('REGEX(?x.name, "(?i)^al.+e$")', True),
        ("IS_NULL(?x.missing) && IS_NOT_NULL(?x.name)", True),
        ("IS_ELEMENT(?x) && !IS_LITERAL(?x) && IS_LITERAL(?x.name)", True),
        ('IS_KIND(?x, "Concept") && !IS_KIND(?x, "evidence")', True),
        ("[LITERAL_TYPE(1), LITERAL_TYPE(?x.name), LITERAL_TYPE(?x)]", ["number", "string", None]),
    ],
)
def test_value_and_filter(kip, expression, value):
    kip("UPDATE :alice SET ATTRIBUTES {n: 3}")
    assert kip(f"FIND({expression}) WHERE {{ ?x {{id: :alice}} }}") == [value]
    kept = kip(f"FIND(?x.name) WHERE {{ ?x {{id: :alice}} FILTER({expression}) }}")
    assert kept == (["Alice"] if value is True else [])


def test_regex_does_not_backtrack(kip):
    query = 'FIND(REGEX(:text, "^(a+)+$")) WHERE { }'
    assert kip(query, text="a" * 100_000 + "!") == [False]


@pytest.mark.parametrize(
    ("code", "condition"),
    [
        ("InvalidSyntax", 'REGEX(?x.name, "(")'),
        ("InvalidSyntax", r'REGEX(?x.name, "(a)\\1")'),
        ("TypeMismatch", "REGEX(?x.name, 1)"),
        ("TypeMismatch", 'IN(?x.name, "Alice")'),
        ("TypeMismatch", 'IS_KIND(?x, "Person")'),
    ],
)
def test_a_bad_operand_is_an_error_even_with_no_solutions(kip, code, condition):
    kip.refuses(code, f'FIND(?x) WHERE {{ ?x {{name: "Nobody"}} FILTER({condition}) }}')


def test_the_literal_null_is_classified_and_an_absent_value_is_not(kip):
    kip('ENSURE PROPOSITION (:alice, "nickname", null)')
    rows = kip("""FIND(IS_LITERAL(?o), IS_ELEMENT(?o), LITERAL_TYPE(?o), LITERAL_TYPE(?p.object))
        WHERE { ?s {type: "Person"} OPTIONAL { ?p (?s, "nickname", ?o) } } ORDER BY ?s.name""")
    assert rows[:2] == [[True, False, "null", "null"], [None] * 4]


@pytest.mark.parametrize("test", ["?p == :ref", ":ref == ?p", "IN(?p, [:ref])", "!(?p != :ref)"])
def test_a_predicate_variable_equals_every_version_of_its_ref(kip, test):
    manifest = {"package_id": "kip://test/pets", "version": "1.0.0"}
    package = {"format": "KIP-Schema-Package", "definitions": {"predicates": {"pets": {}}}}
    for version in ("1.0.0", "1.1.0"):
        kip.nexus.install_package({**package, "manifest": {**manifest, "version": version}})
        kip('ENSURE PROPOSITION (:alice, "pets", :version)', version=version)
    find = f"FIND(?o) WHERE {{ (:alice, ?p, ?o) FILTER({test}) }} ORDER BY ?o"
    assert kip(find, ref="kip://test/pets@1.1.0/pets") == ["1.0.0", "1.1.0"]
    assert kip(find, ref="pets") == []
