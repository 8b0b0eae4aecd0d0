"""Expressions, compiled to functions of a solution. None is null, and also "unknown"."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

from kip_bridge import limits
from kip_bridge.errors import KipError
from kip_bridge.kql.bindings import MISSING, Ref, Solution, SymbolRef, as_binding, identity
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.language.walk import variables
from kip_bridge.operands import is_number, mismatch, need_list, need_text
from kip_bridge.schema import literal_type
from kip_bridge.schema.values import brief
from kip_bridge.store.elements import KINDS

Evaluator: TypeAlias = Callable[[Solution, Query], Any]

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FAMILIES = {int: float, float: float, str: str, SymbolRef: str, bool: bool}
_OF_NULL_LITERAL = {"IS_LITERAL": True, "IS_ELEMENT": False, "LITERAL_TYPE": "null"}


def compile_expression(node: ast.Value) -> Evaluator:
    match node:
        case ast.Const(value):
            return lambda solution, query: value
        case ast.Param(name):
            return lambda solution, query: query.call.parameters[name]
        case ast.Var(name, ()):
            return lambda solution, query: solution.get(name)
        case ast.Var(name, steps):
            return lambda solution, query: (
                None if (found := query.follow(solution.get(name), steps)) is MISSING else found
            )
        case ast.Array(items):
            parts = [compile_expression(item) for item in items]
            return lambda solution, query: [_plain(part(solution, query)) for part in parts]
        case ast.Object(members):
            named = {name: compile_expression(member) for name, member in members.items()}
            return lambda solution, query: {
                name: _plain(part(solution, query)) for name, part in named.items()
            }
        case ast.Call("IN", (member, array)):
            return _membership(compile_expression(member), array)
        case ast.Call(name, (operand,)) if name in _OF_NULL_LITERAL:
            return _classification(name, operand)
    assert isinstance(node, ast.Call)
    return _compile_call(node.name, [compile_expression(each) for each in node.arguments])


def _classification(name: str, operand: ast.Value) -> Evaluator:
    """These tell the Literal null, which they classify, from what is absent, which is unknown."""
    value_of, classify = compile_expression(operand), _UNARY[name]

    def evaluate(solution: Solution, query: Query) -> Any:
        value = value_of(solution, query)
        if value is not None or type(operand) is ast.Call:
            return classify(value)
        if type(operand) is ast.Var:
            found = solution.get(operand.name, MISSING)
            if (query.follow(found, operand.steps) if operand.steps else found) is MISSING:
                return None
        return _OF_NULL_LITERAL[name]

    return evaluate


def _plain(value: Any) -> Any:
    """A binding as a member of an array or object."""
    if type(value) is Ref:
        return {"id": value.id}
    return value.describe() if hasattr(value, "describe") else value


def _compile_call(name: str, arguments: list[Evaluator]) -> Evaluator:
    if name in ("&&", "||"):
        return _connective(name == "||", arguments)
    if len(arguments) == 1:
        unary, only = _UNARY[name], arguments[0]
        return lambda solution, query: unary(only(solution, query))
    binary = _ordering(ORDERINGS[name]) if name in ORDERINGS else _BINARY[name]
    left, right = arguments
    return lambda solution, query: binary(left(solution, query), right(solution, query))


def _connective(decisive: bool, operands: list[Evaluator]) -> Evaluator:
    def evaluate(solution: Solution, query: Query) -> bool | None:
        outcome: bool | None = not decisive
        for operand in operands:
            value = operand(solution, query)
            if value is decisive:
                return bool(value)
            if type(value) is not bool:
                outcome = None
        return outcome

    return evaluate


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool | None]:
    def decide(left: Any, right: Any) -> bool | None:
        alike = _FAMILIES.get(type(left), 0) is _FAMILIES.get(type(right), 1)
        return compare(left, right) if alike else None

    return decide


def _equal(left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if type(left) is not type(right) or type(left) is dict:
        left, right = as_binding(left), as_binding(right)
        # An element equals its id, and a symbol the ref of any version of its lineage.
        if (type(left) is str) != (type(right) is str):
            text, other = (left, right) if type(left) is str else (right, left)
            if type(other) is SymbolRef:
                return other.schema.lineage(text) == other.lineage
            return bool(text == _spelling(other))
    return bool(identity(left) == identity(right))


def _spelling(value: Any) -> Any:
    return value.id if type(value) is Ref else value


def _negate(value: Any) -> bool | None:
    return not value if type(value) is bool else None


def _spellings(value: Any) -> tuple[Any, Any]:
    """Two values that are equal have one of these in common."""
    value = as_binding(value)
    return identity(value), str(value) if isinstance(value, str) else identity(_spelling(value))


def _membership(member: Evaluator, array: ast.Value) -> Evaluator:
    """An array that no variable affects is made into a set once for the whole query."""
    candidates, constant = compile_expression(array), not variables(array)

    def evaluate(solution: Solution, query: Query) -> bool | None:
        known = query.sets.get(evaluate) if constant else None
        if known is None:
            listed = candidates(solution, query)
            if not isinstance(listed, list):
                return None
            known = query.sets[evaluate] = {key for each in listed for key in _spellings(each)}
            refs = [each for each in listed if type(each) is str and each.startswith("kip://")]
            known.update((SymbolRef, query.snapshot.schema.lineage(ref)) for ref in refs)
        value = member(solution, query)
        return None if value is None else not known.isdisjoint(_spellings(value))

    return evaluate


def _on_text(test: Callable[[str, str], bool]) -> Callable[[Any, Any], bool | None]:
    return lambda text, part: (
        test(text, part) if isinstance(text, str) and isinstance(part, str) else None
    )


@lru_cache(maxsize=128)
def _regex(pattern: str) -> Any:
    """RE2 matches in time linear in the text, whatever the pattern."""
    import re2  # type: ignore[import-untyped]

    if len(pattern) > limits.REGEX_CHARACTERS:
        message = f"A REGEX pattern has at most {limits.REGEX_CHARACTERS:,} characters."
        raise KipError("ResourceExhausted", message)
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        message = f"{brief(pattern)} is not an RE2 pattern; RE2 has no lookaround or backreference."
        raise KipError("InvalidSyntax", message) from None


def _kind_named(name: Any) -> str:
    kind = need_text(name, "The kind in IS_KIND").rpartition("/")[2].lower()
    if kind not in KINDS.values():
        raise mismatch("The kind in IS_KIND", f"one of {', '.join(KINDS.values())}", name)
    return kind


def _is_kind(value: Any, name: Any) -> bool | None:
    if value is None or name is None:
        return None
    element = as_binding(value)
    return type(element) is Ref and KINDS.get(element.id[:1]) == _kind_named(name)


def _literal_type(value: Any) -> str | None:
    return None if value is None else "string" if isinstance(value, str) else literal_type(value)


def check_operand(function: str, value: Any) -> None:
    """Refuse a bad constant second argument, even if no solution will reach it."""
    if function == "IN":
        need_list(value, "The second argument of IN")
    elif function == "IS_KIND":
        _kind_named(value)
    elif not isinstance(value, str):
        raise mismatch("The pattern of REGEX", "a string", value)
    else:
        _regex(value)


_UNARY: dict[str, Callable[[Any], Any]] = {
    "!": _negate,
    "-": lambda value: -value if is_number(value) else None,
    "IS_NULL": lambda value: value is None,
    "IS_NOT_NULL": lambda value: value is not None,
    "IS_LITERAL": lambda value: None if value is None else _literal_type(value) is not None,
    "IS_ELEMENT": lambda value: None if value is None else type(as_binding(value)) is Ref,
    "LITERAL_TYPE": _literal_type,
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "==": _equal,
    "!=": lambda left, right: _negate(_equal(left, right)),
    "CONTAINS": _on_text(operator.contains),
    "STARTS_WITH": _on_text(str.startswith),
    "ENDS_WITH": _on_text(str.endswith),
    "REGEX": _on_text(lambda text, pattern: _regex(pattern).search(text) is not None),
    "IS_KIND": _is_kind,
}
