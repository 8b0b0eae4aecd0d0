"""FIND: solve, group, order, page and project."""

from functools import partial
from operator import itemgetter
from typing import Any

from kip_bridge.belief.policy import POLICY_VERSION
from kip_bridge.call import Answer, Call
from kip_bridge.cursors import Position, fingerprint, seal, unseal
from kip_bridge.kql.aggregates import Column, aggregate, ordered
from kip_bridge.kql.bindings import Solution
from kip_bridge.kql.expressions import compile_expression
from kip_bridge.kql.patterns.blocks import FilterStep, UnionStep, read_through
from kip_bridge.kql.patterns.element import ElementStep
from kip_bridge.kql.patterns.proposition import TupleStep
from kip_bridge.kql.patterns.step import BROAD
from kip_bridge.kql.planner import Plan
from kip_bridge.kql.query import Query, Window
from kip_bridge.language import ast
from kip_bridge.schema import check_timestamp
from kip_bridge.schema.values import Json

_BATCH = 256


class CompiledFind:
    def __init__(self, find: ast.Find) -> None:
        self.find = find
        self.plan = Plan(find.where, beside=(find.projections, find.order))
        self.columns = [Column(node) for node in find.projections]
        self.grouped = any(column.function for column in self.columns)
        self._order = find.order or ()
        self._sort_by = (
            [] if self.grouped else [compile_expression(k.expression) for k in self._order]
        )
        self._sorted_through = read_through(find.order)
        whole = {
            c.node.name for c in self.columns if isinstance(c.node, ast.Var) and not c.node.steps
        }
        self._read_through = read_through(find.projections)
        self._shown = self._read_through | whole

        steps = self.plan.steps
        first = steps[0] if steps and isinstance(steps[0], ElementStep | TupleStep) else None
        named = first is not None and first.variable in self.plan.visible
        self._countable = (
            first is not None
            and named
            and all(isinstance(step, FilterStep) and step.hinted for step in steps[1:])
            and all(
                column.function == "COUNT" and column.node == ast.Var(str(first.variable))
                for column in self.columns
            )
        )
        self._streams = (
            first is not None
            and named
            and not (self.grouped or find.order)
            and first.cost(()) >= BROAD
            and len(getattr(first, "predicates", ())) < 2
            and not any(isinstance(step, UnionStep) for step in steps)
        )

    def page(self, query: Query, start: Position, limit: int | None) -> tuple[list[Any], Any]:
        """The rows of one page, and the position of the next if there is one."""
        if self.grouped:
            rows, after = _cut(self._groups(query), start, limit)
            return [[query.show(value) for value in row] for row in rows], after
        bounded = limit is not None or start.after or start.offset
        if self._streams and bounded:
            solutions, after = self._stream(query, start, limit)
        else:
            solutions, after = _cut(self._sorted(query), start, limit)
        query.prefetch(solutions, self._shown)
        show, cells = query.show, [column.evaluate for column in self.columns]
        return [[show(cell(each, query)) for cell in cells] for each in solutions], after

    def _groups(self, query: Query) -> list[list[Any]]:
        if self._countable and (total := self.plan.steps[0].count(query)) is not None:
            return [[total] * len(self.columns)]
        solutions = self.plan.solve(query)
        query.prefetch(solutions, self._read_through)
        position = self.find.projections.index
        keys = [(itemgetter(position(key.expression)), key.descending) for key in self._order]
        return ordered(aggregate(self.columns, solutions, query), keys)

    def _sorted(self, query: Query) -> list[Solution]:
        solutions = self.plan.solve(query)
        if not self._order:
            return solutions
        query.prefetch(solutions, self._sorted_through)
        keys = [
            (partial(evaluate, query=query), key.descending)  # type: ignore[call-arg]
            for evaluate, key in zip(self._sort_by, self._order, strict=True)
        ]
        return ordered(solutions, keys)

    def _stream(self, query: Query, start: Position, limit: int | None) -> tuple[list[Any], Any]:
        """Solve for one batch of the first scan at a time, until the page is full."""
        window, offset = Window(start.after, _BATCH), start.offset
        page: list[Solution] = []
        while (behind := window.after) is not None:
            query.window = window
            found = self.plan.solve(query)[offset:]
            if limit is not None and len(page) + len(found) > limit:
                room = limit - len(page)
                return page + found[:room], start._replace(after=behind, offset=offset + room)
            page, offset = page + found, 0
            if window.after == behind:
                break
        return page, None


def _cut(rows: list[Any], start: Position, limit: int | None) -> tuple[list[Any], Position | None]:
    if limit is None or start.offset + limit >= len(rows):
        return rows[start.offset :], None
    end = start.offset + limit
    return rows[start.offset : end], Position(start.seq, end)


def compiled(command: ast.Command) -> CompiledFind:
    program: CompiledFind | None = command.compiled.get(CompiledFind)
    if program is None:
        assert isinstance(command.statement, ast.Find)
        program = command.compiled[CompiledFind] = CompiledFind(command.statement)
    return program


def prepare(call: Call) -> tuple[CompiledFind, Query, Position, int | None]:
    """Everything that can be checked without solving."""
    program = compiled(call.command)
    find = program.find
    as_of = call.count(find.as_of, "AS OF SEQ")
    if find.cursor is None:
        start = Position(call.snapshot.seq if as_of is None else as_of)
    else:
        start = unseal(call, "kql", call.value(find.cursor), fingerprint(call))
    query = Query(call, call.at(start.seq))
    if find.for_time is not None:
        query.valid_at = check_timestamp(call.value(find.for_time), "FOR TIME")
    elif start.time:
        query.valid_at = check_timestamp(start.time, "A cursor's time")
    elif as_of is not None:
        query.valid_at = call.space.head(as_of).committed_at
    if find.epistemic is not None:
        query.projector().lens.configure(call.value(find.epistemic))
    program.plan.check(query)
    return program, query, start, call.count(find.limit, "LIMIT")


def find(call: Call) -> Answer:
    program, query, start, limit = prepare(call)
    rows, following = program.page(query, start, limit)
    if len(program.columns) == 1:
        rows = [row[0] for row in rows]
    cursor = following and partial(_cursor, query, following)
    context = partial(_context, query) if query.projected else None
    return Answer(rows, cursor, context, query.snapshot)


def _cursor(query: Query, position: Position) -> str:
    if query.projected:
        position = position._replace(time=query.projected.lens.valid_at)
    return seal(query.call, "kql", position, fingerprint(query.call))


def _context(query: Query) -> Json:
    projector = query.projector()
    return {
        "epistemic_policy": {"id": projector.lens.policy, "version": POLICY_VERSION},
        "valid_at": projector.lens.valid_at,
        "basis": projector.basis(),
    }
