import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from kip_bridge.digests import canonical_json
from kip_bridge.schema import portable

numbers = st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(-1e15, 1e15) | st.floats(-1e-3, 1e-3)
values = st.recursive(
    st.none() | st.booleans() | numbers | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
)


@given(values)
@example([1e-4, 1.5e-5, 1e-6, 2.5e-6, 1e-7, 1e-60, 5e-324])
@example(1e-6)
@example({"\U0001f600": 1, "\ufb33": 2, "\x7f\u2028": "\x00\b"})
def test_the_fast_form_is_rfc_8785(value):
    assert canonical_json(portable(value)) == rfc8785.dumps(portable(value))
