"""The update expressions ADD, MUL, CLAMP and COALESCE."""

from collections.abc import Callable
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.kql.bindings import MISSING
from kip_bridge.language import ast
from kip_bridge.operands import is_number
from kip_bridge.schema import canonical_number
from kip_bridge.schema.values import violation


def calculate(call: ast.Call, value_of: Callable[[ast.Value], Any]) -> Any:
    """A number, or MISSING if an operand is absent or is not one."""
    result = _calculate(call, value_of)
    return result if is_number(result) else MISSING


def _calculate(node: ast.Value, value_of: Callable[[ast.Value], Any]) -> Any:
    if not isinstance(node, ast.Call):
        return None if (value := value_of(node)) is MISSING else value
    operands = [_calculate(argument, value_of) for argument in node.arguments]
    if node.name == "COALESCE":
        return operands[1] if operands[0] is None else operands[0]
    if node.name not in ("ADD", "MUL", "CLAMP", "-"):
        raise KipError("InvalidSyntax", f"{node.name} cannot stand in an update expression.")
    if node.name == "CLAMP" and all(map(is_number, operands[1:])) and operands[1] > operands[2]:
        raise violation(f"CLAMP's lower bound {operands[1]} is above its upper bound.")
    if not all(map(is_number, operands)):
        return None
    first, *rest = operands
    if node.name == "ADD":
        return canonical_number(first + rest[0], "The result of ADD")
    if node.name == "MUL":
        if first and rest[0] and not first * rest[0]:
            raise violation("The result of MUL is too small to tell from zero.")
        return canonical_number(first * rest[0], "The result of MUL")
    return min(max(first, rest[0]), rest[1]) if rest else -first
