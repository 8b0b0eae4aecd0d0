import hashlib

import pytest

from kip_bridge import schema


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-01T00:00:00Z",
        "2026-01-01T00:00:00.0000Z",
        "2026-01-01t00:00:00.000z",
        "2026-01-01T00:00:00.000+00:00",
        "2026-02-29T00:00:00.000Z",
        "2026-01-01T24:00:00.000Z",
        "2026-06-30T23:59:60.000Z",
        "2026-01-01T00:00:00.000Z\n",
        "٢٠٢٦-01-01T00:00:00.000Z",
    ],
)
def test_a_timestamp_has_one_spelling(text, code_of):
    assert code_of(schema.check_timestamp, text, "at") == "ConstraintViolation"


def test_a_timestamp_is_a_string(code_of):
    assert schema.check_timestamp("2028-02-29T23:59:59.999Z", "at") == "2028-02-29T23:59:59.999Z"
    assert {code_of(schema.check_timestamp, v, "at") for v in (0, None, {})} == {"TypeMismatch"}


def test_literals_are_canonical(code_of):
    values = [1.0, -0.0, 0.5, True, "e\u0301", None, 2**53 - 1]
    assert repr([schema.canonical_literal(value) for value in values]) == repr(
        [1, 0, 0.5, True, "é", None, 2**53 - 1]
    )
    assert code_of(schema.canonical_literal, [1]) == "TypeMismatch"


@pytest.mark.parametrize("value", [2**53, -(2.0**53), 1e300, float("nan"), float("inf"), "\ud800"])
def test_unportable_values_are_refused_at_any_depth(value, code_of):
    assert code_of(schema.portable, {"a": [value]}) == "ConstraintViolation"


def test_only_finite_json_is_portable(code_of):
    loop = []
    loop.append(loop)
    assert code_of(schema.portable, loop) == "ResourceExhausted"
    assert code_of(schema.portable, {1: 2}) == code_of(schema.portable, b"") == "TypeMismatch"


def test_true_is_not_one():
    assert schema.same_value({"a": [1]}, {"a": [1.0]})
    assert not schema.same_value({"a": [1]}, {"a": [True]})


def test_a_digest_is_of_the_canonical_form():
    expected = hashlib.sha256('{"a":"é","b":[1,1e-7]}'.encode()).hexdigest()
    assert schema.content_digest({"b": [1.0, 0.0000001], "a": "é"}) == f"sha256:{expected}"
