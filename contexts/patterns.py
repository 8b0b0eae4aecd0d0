"""Variables: matching a pattern against a term, and filling a pattern in."""

from collections.abc import Iterator
from typing import TypeAlias, TypeVar

from contexts.terms import Collection, Symbol, Term, show

Bindings: TypeAlias = dict[str, Term]
"""Values by variable name, `?` included."""

_Shape = TypeVar("_Shape", bound=Collection)


def unify(pattern: Term, term: Term, bindings: Bindings) -> Bindings | None:
    """`bindings` extended so that `pattern` is `term`, or None. Only the pattern has variables."""
    extended = dict(bindings)
    return extended if _bind(pattern, term, extended) else None


def _bind(pattern: Term, term: Term, bindings: Bindings) -> bool:
    if type(pattern) is Symbol and pattern.text[0] == "?":
        bound = bindings.setdefault(pattern.text, term)
        return bound is term or show(bound) == show(term)
    if not isinstance(pattern, Collection) or pattern.ground:
        # Python's 1 == 1.0 == True does not hold for terms.
        return show(pattern) == show(term)
    if type(term) is not type(pattern) or len(term.items) != len(pattern.items):
        return False
    for inner_pattern, inner_term in zip(pattern.items, term.items):  # noqa: B905
        if not _bind(inner_pattern, inner_term, bindings):
            return False
    return True


def fill(pattern: _Shape, bindings: Bindings) -> _Shape:
    """`pattern` with each bound variable replaced by its value."""
    if pattern.ground or not bindings:
        return pattern
    items: list[Term] = []
    for item in pattern.items:
        if type(item) is Symbol:
            item = bindings.get(item.text, item)
        elif isinstance(item, Collection):
            item = fill(item, bindings)
        items.append(item)
    return pattern.with_items(items)


def variables(term: Term) -> Iterator[str]:
    """The variables of `term` from left to right, repeats included."""
    if type(term) is Symbol and term.text[0] == "?":
        yield term.text
    elif isinstance(term, Collection) and not term.ground:
        for item in term.items:
            yield from variables(item)
