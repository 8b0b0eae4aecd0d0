"""Grouping, the five aggregates, and ordering."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from kip_bridge.digests import canonical_json
from kip_bridge.kql.bindings import Ref, Solution, as_binding, identity
from kip_bridge.kql.expressions import compile_expression
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.language.checks import is_aggregate
from kip_bridge.operands import is_number, mismatch
from kip_bridge.schema import canonical_number
from kip_bridge.store.elements import id_order, is_id

Item = TypeVar("Item")


class Column:
    """One expression of FIND."""

    def __init__(self, node: ast.Value) -> None:
        self.function, self.distinct = None, False
        if isinstance(node, ast.Call) and is_aggregate(node):
            self.function, self.distinct, node = node.name, node.distinct, node.arguments[0]
        self.node = node
        self.evaluate = compile_expression(node)

    def over(self, group: list[Solution], query: Query) -> Any:
        if self.function is None:
            return self.evaluate(group[0], query)
        values = [value for each in group if (value := self.evaluate(each, query)) is not None]
        if self.distinct:
            values = list({identity(value): value for value in values}.values())
        if self.function == "COUNT":
            return len(values)
        return _reduce(self.function, values) if values else None


def _reduce(function: str, values: list[Any]) -> Any:
    if function in ("MIN", "MAX"):
        first = _sort_key(values[0])[0]
        for value in values:
            if _sort_key(value)[0] != first or first > 2:
                raise mismatch(f"The inputs of {function}", "scalars of one type", value)
        return min(values) if function == "MIN" else max(values)
    for value in values:
        if not is_number(value):
            raise mismatch(f"The inputs of {function}", "numbers", value)
    total = sum(values) if all(type(value) is int for value in values) else math.fsum(values)
    return canonical_number(total if function == "SUM" else total / len(values), function)


def aggregate(columns: list[Column], solutions: list[Solution], query: Query) -> list[list[Any]]:
    """One row for each group. The columns that are not aggregates are the key."""
    keys = [column.evaluate for column in columns if column.function is None]
    groups: dict[tuple[Any, ...], list[Solution]] = {} if keys else {(): solutions}
    for solution in solutions if keys else ():
        key = tuple([identity(evaluate(solution, query)) for evaluate in keys])
        groups.setdefault(key, []).append(solution)
    return [[column.over(group, query) for column in columns] for group in groups.values()]


def _sort_key(value: Any) -> tuple[int, Any]:
    """Booleans, then numbers, strings, elements and everything else."""
    if isinstance(value, int | float):
        return (0 if type(value) is bool else 1), value
    if isinstance(value, str):
        return 2, value
    value = as_binding(value)
    if type(value) is Ref and is_id(value.id):
        return 3, id_order(value.id)
    return 4, canonical_json(value) if isinstance(value, dict | list) else b""


def ordered(items: list[Item], keys: Sequence[tuple[Callable[[Item], Any], bool]]) -> list[Item]:
    """Sorted by each key, ascending or descending. Nulls go last, and ties keep their order."""
    for value_of, descending in reversed(keys):
        values = [value_of(item) for item in items]
        present = [position for position, value in enumerate(values) if value is not None]
        types = set(map(type, values)) - {type(None)}
        plain = types <= {int, float} or types == {str}
        sort_keys = values if plain else [_sort_key(value) for value in values]
        present.sort(key=sort_keys.__getitem__, reverse=descending)
        nulls = [item for item, value in zip(items, values, strict=True) if value is None]
        items = [items[position] for position in present] + nulls
    return items
