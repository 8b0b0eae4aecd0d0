"""How much the rules may do for one write."""

from collections import Counter
from collections.abc import Hashable

from contexts.errors import KoiniiError, excerpt
from contexts.limits import CHARACTERS_PER_FIRING, JOIN_STEPS_PER_FIRING, MAX_TERM_LENGTH
from contexts.sentex import Sentex

_MOST_RETURNS = 100


class Budget:
    __slots__ = ("_characters", "_states", "firings", "max_firings", "steps")

    def __init__(self, max_firings: int) -> None:
        self.max_firings = max_firings
        self.firings = self.steps = self._characters = 0
        self._states: Counter[Hashable] | None = None

    def try_facts(self, count: int) -> None:
        self.steps += count
        if self.steps > (most := self.max_firings * JOIN_STEPS_PER_FIRING):
            raise _runaway(f"the rules try over {most:,} facts")

    def fire(self, rule: Sentex, conclusion: str) -> None:
        self.firings += 1
        self._characters += len(conclusion)
        if self.firings > self.max_firings:
            raise self.too_many_firings(rule)
        if self._characters > (most := MAX_TERM_LENGTH + self.max_firings * CHARACTERS_PER_FIRING):
            raise _runaway(f"{excerpt(rule.text)} conclude over {most:,} characters")

    def too_many_firings(self, rule: Sentex) -> KoiniiError:
        return _runaway(f"rules such as {excerpt(rule.text)} fire over {self.max_firings:,} times")

    def visit(self, sentex: Sentex) -> None:
        """Refuse a belief that keeps coming back to the same state."""
        if self._states is None:
            self._states = Counter()
        state = (sentex.text, sentex.context, sentex.period, sentex.label, sentex.removal)
        self._states[state] += 1
        if self._states[state] > _MOST_RETURNS:
            raise KoiniiError(
                "not-stratified",
                f"Belief in {excerpt(sentex.text)} never settles, because it leads to its own "
                "defeat; remove a rule from that loop.",
            )


def _runaway(what: str) -> KoiniiError:
    return KoiniiError(
        "runaway-rule",
        f"This write would make {what}, so it was rolled back. Narrow the rule, or raise "
        "max_firings when opening the knowledge base.",
    )
