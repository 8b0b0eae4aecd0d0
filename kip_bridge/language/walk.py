"""Walks over the syntax tree."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any, TypeVar

from kip_bridge.language.ast import Block, Const, Nested, Var

Node = TypeVar("Node")


def nodes(root: Any, wanted: type[Node]) -> Iterator[Node]:
    """Every node of type `wanted` at or below `root`, in the order written."""
    stack = [root]
    while stack:
        item = stack.pop()
        if isinstance(item, wanted):
            yield item
        if isinstance(item, tuple | list):
            stack.extend(reversed(item))
        elif isinstance(item, dict):
            stack.extend(reversed(item.values()))
        elif not isinstance(item, Const | Var | str | None) and is_dataclass(item):
            stack.extend(getattr(item, name) for name in reversed(item.__dataclass_fields__))


def mentioned(block: Block) -> set[str]:
    """Every variable that a block names, in its nested blocks too."""
    heads = {getattr(each, "variable", None) for each in block}
    inner = [mentioned(each.block) for each in block if isinstance(each, Nested)]
    return variables(block).union(filter(None, heads), *inner)


def variables(root: Any) -> set[str]:
    """The names of the variables that are read or matched at or below `root`."""
    return {variable.name for variable in nodes(root, Var)}
