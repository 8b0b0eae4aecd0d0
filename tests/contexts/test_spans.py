from hypothesis import given
from hypothesis import strategies as st

from contexts.spans import ALWAYS, both, contains, covers, either, without

spans = st.just(ALWAYS) | st.sets(st.integers(0, 9)).map(lambda s: tuple(sorted(s)[len(s) % 2 :]))


def instants(of):
    return {instant for instant in range(-1, 11) if contains(of, instant)}


@given(spans, spans)
def test_spans_behave_as_sets(one, other):
    assert instants(both(one, other)) == instants(one) & instants(other)
    assert instants(either(one, other)) == instants(one) | instants(other)
    assert instants(without(one, other)) == instants(one) - instants(other)
    assert covers(one, other) == (instants(other) <= instants(one))
    assert either(one, other) == either(other, one)
