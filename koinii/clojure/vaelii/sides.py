"""What Koinii and Vaelii have in common, so that one piece of code moves sentexes either way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias, cast

from contexts import names
from contexts.sentences import predicate_of
from contexts.terms import Collection, List, Term, handle_of, show

_FRAMES = frozenset({names.NOT, names.AND, names.IMPLIES, names.EXCEPT_WHEN, names.DEFAULT_RULE})


class Qualities(NamedTuple):
    """What Vaelii has no field for, and keeps for us in a sentex's provenance."""

    confidence: float | None = None
    valid_from: str | None = None
    valid_until: str | None = None


@dataclass(slots=True)
class Held:
    """One stored sentex."""

    handle: int
    sentence: List
    """In the form that stores it: a rule has its wrapper, and an exception has its rule."""
    context: str
    creator: str | None
    stated: str | None
    """The strength at which it is asserted; None for a conclusion."""
    believed: str | None
    """The strength at which it is believed now."""
    built_in: bool = False
    """Whether it is vocabulary or bookkeeping, of which each side has its own."""
    qualities: Qualities = field(default_factory=Qualities)
    created_ms: int | None = None
    member: str | None = None
    """For the edge by which a channel sees an agent's context, that agent."""
    rules_on: tuple[tuple[int, int], ...] = ()
    """For a ruling, the two sides of each dispute that it settles."""
    obstacle: str | None = None
    """Why the other side cannot hold it."""
    caveat: str | None = None
    """What it will lose there."""

    @property
    def is_rule(self) -> bool:
        return predicate_of(self.sentence) in _FRAMES - {names.NOT}


Holdings: TypeAlias = dict[int, Held]


class Side(Protocol):
    """A store that sentexes move into. A refusal is a KoiniiError."""

    name: str

    def holdings(self) -> Holdings:
        """Every live sentex, oldest first."""

    def find(self, sentence: List, context: str) -> int | None: ...

    def store(self, held: Held, sentence: List) -> int:
        """Assert `sentence`, which is that of `held` with this side's handles."""

    def spend_handle(self) -> int:
        """A handle that names nothing, and never will."""

    def mark_ruling(self, handle: int, pair: tuple[int, int]) -> None: ...

    def in_one_batch(self, work: Callable[[], object]) -> None: ...


def pair_of(one: int, other: int) -> tuple[int, int]:
    """Both sides name a dispute by its two handles, the lower first."""
    return min(one, other), max(one, other)


def renumbered(term: Term, number: Callable[[int], Term]) -> Term:
    """`term` with each `(sentexHandle n)`, at any depth, naming `number(n)` instead."""
    if not isinstance(term, Collection) or not term.handles:
        return term
    if (handle := handle_of(term)) is not None:
        return List((term.items[0], number(handle)))
    return term.with_items(renumbered(item, number) for item in term.items)


def with_handles(sentence: List, number: Callable[[int], Term]) -> List:
    return cast(List, renumbered(sentence, number))


def without_wrapper(sentence: List) -> List:
    wrapped = predicate_of(sentence) == names.DEFAULT_RULE
    return cast(List, sentence.items[-1]) if wrapped else sentence


def predicates_in(sentence: Term) -> Iterator[str]:
    """The predicate of a fact, or those of a rule's parts."""
    if type(sentence) is not List or not sentence.items:
        return
    if predicate_of(sentence) in _FRAMES:
        for part in sentence.items[1:]:
            yield from predicates_in(part)
    else:
        yield show(sentence.items[0])
