"""Where two sides that hold one conversation differ."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from contexts.identity import same_agent
from contexts.terms import List
from koinii.clojure.vaelii.sides import Held, Holdings


class Finding(NamedTuple):
    """Something to know about one sentex."""

    side: str
    """Whose handle it is: Koinii or Vaelii."""
    handle: int
    sentence: str
    context: str
    reason: str


def finding(side: str, held: Held, reason: str) -> Finding:
    return Finding(side, held.handle, held.sentence.text, held.context, reason)


def alteration(held: Held, sent: List, stored: Held, where: str) -> str | None:
    """How `stored` differs from `held`, whose sentence has the other side's handles in `sent`."""
    # Each side has its own order for a rule's antecedents.
    if stored.sentence != sent and not held.is_rule:
        return f"{where} stores it as {stored.sentence}."
    if stored.context != held.context:
        return f"{where} stores it in {stored.context}."
    if stored.creator != held.creator and not same_agent(stored.creator, held.creator):
        return f"{where} has it by {stored.creator or 'no one'}, not {held.creator or 'no one'}."
    return None


def belief_differences(
    names: tuple[str, str], one: Holdings, other: Holdings, handles: Mapping[int, int]
) -> Iterator[Finding]:
    """`handles` gives the counterpart in `other` of each sentex of `one` that has any."""
    for held in one.values():
        counterpart = other.get(handles.get(held.handle, 0))
        believed = counterpart.believed if counterpart else None
        if held.believed != believed and not held.built_in:
            yield finding(names[0], held, _difference(names, held.believed, believed))
    paired = {handles[handle] for handle in one if handle in handles}
    for held in other.values():
        if held.believed and held.handle not in paired and not held.built_in:
            yield finding(names[1], held, _difference(names, None, held.believed))


def _difference(names: tuple[str, str], first: str | None, second: str | None) -> str:
    if first and second:
        return f"It is {first} in {names[0]} and {second} in {names[1]}."
    return f"Only {names[0] if first else names[1]} believes it."
