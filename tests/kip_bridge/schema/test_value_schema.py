import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from kip_bridge.schema.value_schema import compile_schema, passes

NAMES = st.sampled_from(["a", "b", "ab"])
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, 1.5, 2, -1, "", "a", "ab", "b"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)
COUNTED = "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems"
COUNTED += " minProperties maxProperties minContains maxContains"
TYPES = st.sampled_from(["string", "number", "integer", "boolean", "null", "array", "object"])
NESTED = "items contains additionalProperties propertyNames not if then else"


def keyword(names, argument):
    return st.tuples(st.sampled_from(names.split()), argument)


def schemas_over(inner):
    keywords = st.one_of(
        keyword(COUNTED, st.integers(0, 2)),
        keyword("type", TYPES | st.lists(TYPES, min_size=1, max_size=2, unique=True)),
        keyword("enum", st.lists(VALUES, max_size=3)),
        keyword("const", VALUES),
        keyword("multipleOf", st.sampled_from([0.5, 2])),
        keyword("pattern", st.sampled_from(["^a", "b$"])),
        keyword("uniqueItems", st.booleans()),
        keyword("required", st.lists(NAMES, max_size=2)),
        keyword("dependentRequired", st.dictionaries(NAMES, st.lists(NAMES, max_size=1))),
        keyword(NESTED, inner),
        keyword("allOf anyOf oneOf prefixItems", st.lists(inner, min_size=1, max_size=2)),
        keyword("properties patternProperties dependentSchemas", st.dictionaries(NAMES, inner)),
    )
    return st.lists(keywords, min_size=1, max_size=3).map(dict)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(schemas_over(schemas_over(st.booleans())), st.lists(VALUES, min_size=5, max_size=5))
def test_it_agrees_with_jsonschema(schema, values):
    check, reference = compile_schema(schema, {}, "x"), Draft202012Validator(schema)
    assert [passes(check, v) for v in values] == [reference.is_valid(v) for v in values]


def test_a_schema_may_recur_into_the_value():
    tree = compile_schema({"type": "array", "items": {"$ref": "#"}}, {}, "tree")
    assert passes(tree, [[], [[]]])
    assert not passes(tree, [[], [[1]]])


def test_a_pattern_cannot_backtrack_or_overlook_a_newline():
    check = compile_schema({"pattern": "^(a+)+$"}, {}, "x")
    assert [passes(check, text) for text in ("aa", "aa\n", "a" * 99 + "b")] == [True, False, False]


LOOP = {"items": {"$ref": "#/$defs/b"}, "allOf": [{"$ref": "#/$defs/b"}]}
CHAIN = {str(n): {"$ref": f"#/$defs/{n + 1}"} for n in range(2000)}


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ({"unevaluatedProperties": False}, "UnsupportedCapability"),
        ({"$ref": "urn:acme:elsewhere"}, "SchemaPackageUnavailable"),
        ({"$ref": "#"}, "ConstraintViolation"),
        ({**LOOP, "$defs": {"b": {"$ref": "#"}}}, "ConstraintViolation"),
        ({"$ref": "#/$defs/0", "$defs": CHAIN}, "ResourceExhausted"),
        ({"pattern": "("}, "ConstraintViolation"),
        ({"minimum": "1"}, "ConstraintViolation"),
        ({"type": "text"}, "ConstraintViolation"),
    ],
)
def test_a_contract_that_cannot_be_kept_is_refused(schema, code, code_of):
    assert code_of(compile_schema, schema, {}, "x") == code
