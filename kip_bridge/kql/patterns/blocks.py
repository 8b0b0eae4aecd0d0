"""FILTER, NOT, OPTIONAL and UNION, and the sequence of steps that a block becomes."""

from kip_bridge.kql.bindings import Solution, identity, unify
from kip_bridge.kql.expressions import compile_expression
from kip_bridge.kql.patterns.step import Step
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.language.sugar import hidden_name
from kip_bridge.language.walk import nodes, variables


def read_through(root: object) -> set[str]:
    """The variables whose elements an expression looks into."""
    return {each.name for each in nodes(root, ast.Var) if each.steps not in ((), ("id",))}


def run_steps(steps: list[Step], solutions: list[Solution], query: Query) -> list[Solution]:
    given = solutions
    for step in steps:
        if isinstance(step, UnionStep):
            solutions = solutions + step.join(given, query)
        elif solutions:
            solutions = step.run(solutions, query)
        query.window = None
        query.check_size(len(solutions))
    return solutions


class FilterStep(Step):
    def __init__(self, condition: ast.Value) -> None:
        self.condition = condition
        self.reads = variables(condition)
        self.hinted = False
        """Whether an earlier step passes the same comparison to the store."""
        self._elements = read_through(condition)
        self._holds = compile_expression(condition)

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        query.prefetch(solutions, self._elements)
        holds = self._holds
        return [solution for solution in solutions if holds(solution, query) is True]


class _CorrelatedStep(Step):
    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self._tag = hidden_name()

    def matches(self, solutions: list[Solution], query: Query) -> dict[int, list[Solution]]:
        """The block's solutions, by the position of the one that each extends."""
        tagged = [{**solution, self._tag: number} for number, solution in enumerate(solutions)]
        found: dict[int, list[Solution]] = {}
        for match in run_steps(self.steps, tagged, query):
            found.setdefault(match[self._tag], []).append(match)
        return found


class NotStep(_CorrelatedStep):
    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        found = self.matches(solutions, query)
        return [solution for number, solution in enumerate(solutions) if number not in found]


class OptionalStep(_CorrelatedStep):
    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        found = self.matches(solutions, query)
        return [each for number, kept in enumerate(solutions) for each in found.get(number, [kept])]


class UnionStep(Step):
    """Runs its block from nothing, then keeps what agrees with the enclosing block's input."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        branch = run_steps(self.steps, [{}], query)
        if solutions == [{}] or not branch:
            return branch
        shared = sorted(set(branch[0]).intersection(*branch, *solutions))
        alike: dict[tuple[object, ...], list[Solution]] = {}
        for each in branch:
            alike.setdefault(tuple(identity(each[name]) for name in shared), []).append(each)
        joined = []
        for solution in solutions:
            for each in alike.get(tuple(identity(solution[name]) for name in shared), ()):
                merged = dict(solution)
                if all(unify(merged, name, value) for name, value in each.items()):
                    joined.append(merged)
            query.check_size(len(joined))
        return joined
