"""FILTER, NOT, OPTIONAL and UNION, and the sequence of steps that a block becomes."""

from kip_bridge.kql.bindings import MISSING, Solution, identity
from kip_bridge.kql.expressions import compile_expression
from kip_bridge.kql.patterns.step import Step, hash_join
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


class GroundTupleStep(Step):
    """A tuple without variables at an end of BELIEF, which answers even if it is not stored."""

    UNSTORED = ("unstored",)
    """A binding that is neither an element nor a Literal."""

    def __init__(self, name: str, steps: list[Step]) -> None:
        self.name, self.steps = name, steps
        self.variables = frozenset({name})

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        stored = [each[self.name] for each in run_steps(self.steps, [{}], query)]
        ends = dict.fromkeys(stored or [self.UNSTORED])
        return [{**solution, self.name: end} for solution in solutions for end in ends]


class _CorrelatedStep(Step):
    def __init__(self, steps: list[Step], mentions: set[str]) -> None:
        self.steps = steps
        self._mentions = sorted(mentions)
        self._tag = hidden_name()

    def matches(self, solutions: list[Solution], query: Query) -> list[list[Solution]]:
        """The block's matches for each solution. It runs once for those that it sees as alike."""
        numbers: dict[tuple[object, ...], int] = {}
        inputs: list[Solution] = []
        chosen = []
        for solution in solutions:
            key = tuple([identity(solution.get(name, MISSING)) for name in self._mentions])
            if key not in numbers:
                numbers[key] = len(inputs)
                seen = {name: solution[name] for name in self._mentions if name in solution}
                inputs.append({**seen, self._tag: len(inputs)})
            chosen.append(numbers[key])
        found: list[list[Solution]] = [[] for _ in inputs]
        for match in run_steps(self.steps, inputs, query):
            found[match[self._tag]].append(match)
        return [found[number] for number in chosen]


class NotStep(_CorrelatedStep):
    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        pairs = zip(solutions, self.matches(solutions, query), strict=True)
        return [solution for solution, matches in pairs if not matches]


class OptionalStep(_CorrelatedStep):
    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        joined: list[Solution] = []
        for solution, matches in zip(solutions, self.matches(solutions, query), strict=True):
            joined += [match | solution for match in matches] or [solution]
            query.check_size(len(joined))
        return joined


class UnionStep(Step):
    """Runs its block from nothing, then keeps what agrees with the enclosing block's input."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps

    def join(self, solutions: list[Solution], query: Query) -> list[Solution]:
        return hash_join(solutions, run_steps(self.steps, [{}], query), query)
