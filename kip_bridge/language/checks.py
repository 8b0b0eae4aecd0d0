"""The rules that a command must meet whatever is stored, and that the grammar cannot state."""

from collections.abc import Iterable
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.walk import nodes, variables

AGGREGATES = dict.fromkeys(("COUNT", "SUM", "AVG", "MIN", "MAX"), 1)
FUNCTIONS = {
    **dict.fromkeys(("IN", "CONTAINS", "STARTS_WITH", "ENDS_WITH", "REGEX", "IS_KIND"), 2),
    **dict.fromkeys(("IS_NULL", "IS_NOT_NULL", "IS_LITERAL", "IS_ELEMENT", "LITERAL_TYPE"), 1),
}
UPDATE_FUNCTIONS = {"ADD": 2, "MUL": 2, "CLAMP": 3, "COALESCE": 2}
PROTECTED_FIELDS = ("_system", "governance", "merged_into", "space_id", "space_seq")
ACTIVITY_MOVES = ("running", "completed", "failed", "cancelled")
SUCCEEDED_STATES = ("superseded", "corrected")
MODES = {
    "describe_primer": (0, ("compact", "full")),
    "search": (4, ("keyword", "semantic", "hybrid")),
}


def invalid(message: str, token: Any = None) -> KipError:
    if token is None:
        return KipError("InvalidSyntax", message)
    where = f"Line {token.line}, column {token.column}"
    return KipError("InvalidSyntax", f"{where}: {message}", line=token.line, column=token.column)


def check(statement: ast.Statement) -> None:
    if isinstance(statement, ast.Find):
        _check_find(statement)
    elif isinstance(statement, ast.Mutation):
        _check_mutation(statement)
    elif isinstance(statement, ast.Export):
        if not statement.where:
            raise invalid("EXPORT CAPSULE needs at least one pattern in WHERE.")
        _check_visible(statement.roots, _raw_scope(statement.where, set()))
        _check_constant(statement.options)
    else:
        _check_constant(statement.operands)
        position, modes = MODES.get(statement.name, (0, ()))
        mode = statement.operands[position] if modes else None
        if isinstance(mode, ast.Const) and mode.value not in modes:
            raise invalid(f"MODE is one of {', '.join(modes)}.")


def is_aggregate(expression: ast.Value) -> bool:
    return isinstance(expression, ast.Call) and expression.name in AGGREGATES


def bound_by(pattern: ast.Pattern) -> set[str]:
    """The variables that `pattern` brings into the scope around it."""
    if isinstance(pattern, ast.Filter):
        return set()
    if isinstance(pattern, ast.Nested):
        return set() if pattern.operator == "NOT" else scope_of(pattern.block)
    return variables(pattern) | ({pattern.variable} if pattern.variable else set())


def scope_of(block: ast.Block) -> set[str]:
    return {name for pattern in block for name in bound_by(pattern)}


def check_transition(state: Any, transition: ast.Transition) -> None:
    """Called when the state is known: at parsing for a string, at binding for a parameter."""
    if (state in SUCCEEDED_STATES) != (transition.by is not None):
        raise invalid('BY goes with "superseded" and "corrected", which require it.')
    if transition.edits and state not in ACTIVITY_MOVES:
        raise invalid("SET FIELDS and SET STRUCTURAL go only with an Activity's states.")


def _check_calls(root: Any, allowed: dict[str, int]) -> None:
    for call in nodes(root, ast.Call):
        if not call.name[0].isalpha() and call.name[0] != "_":
            continue
        if call.name not in allowed:
            known = f"use {', '.join(allowed)}" if allowed else "give a value"
            raise invalid(f"{call.name} is not a function that can stand here; {known}.")
        if len(call.arguments) != allowed[call.name]:
            raise invalid(f"{call.name} takes {allowed[call.name]} argument(s).")
        if call.distinct:
            raise invalid("DISTINCT goes only in an aggregate.")


def _check_visible(root: Any, scope: set[str]) -> None:
    if unbound := sorted(variables(root) - scope):
        raise invalid(f"?{unbound[0]} is not bound by any pattern that is in scope here.")


def _check_constant(root: Any) -> None:
    _check_calls(root, {})
    _check_visible(root, set())


def _check_block(block: ast.Block, outer: set[str]) -> set[str]:
    scope = outer | scope_of(block)
    for pattern in block:
        if isinstance(pattern, ast.Filter):
            _check_calls(pattern, FUNCTIONS)
            _check_visible(pattern, scope)
        elif isinstance(pattern, ast.Nested):
            _check_block(pattern.block, set() if pattern.operator == "UNION" else scope)
    return scope


def _raw_scope(block: ast.Block, outer: set[str]) -> set[str]:
    if any(nodes(block, ast.BeliefPattern)) or any(nodes(block, ast.SlotPattern)):
        raise invalid("BELIEF and BELIEF SLOT can be used only in FIND.")
    _check_no_paths(block)
    return _check_block(block, outer)


def _check_no_paths(root: Any) -> None:
    if any(triple.is_path for triple in nodes(root, ast.Triple)):
        raise invalid("Predicate paths and alternatives can be used only in FIND.")


def _check_find(find: ast.Find) -> None:
    scope = _check_block(find.where, set())
    sort_keys = [key.expression for key in find.order or ()]
    for expression in (*find.projections, *sort_keys):
        _check_visible(expression, scope)
        if isinstance(expression, ast.Call) and is_aggregate(expression):
            if len(expression.arguments) != 1:
                raise invalid(f"{expression.name} takes one argument.")
            _check_calls(expression.arguments, FUNCTIONS)
        else:
            _check_calls(expression, FUNCTIONS)
    grouped = any(map(is_aggregate, (*find.projections, *sort_keys)))
    if grouped and any(key not in find.projections for key in sort_keys):
        raise invalid("With aggregates, ORDER BY can use only expressions that FIND lists.")
    _check_constant(find.epistemic)


def _check_mutation(mutation: ast.Mutation) -> None:
    handles: set[str] = set()
    for clause in mutation.clauses:
        if isinstance(clause, ast.Create | ast.Upsert | ast.Ensure):
            if clause.handle in handles:
                message = f"?{clause.handle} is declared twice in one mutation."
                raise KipError("DuplicateLocalHandle", message)
            handles.add(clause.handle)
    for clause in mutation.clauses:
        if isinstance(clause, ast.Create | ast.Upsert | ast.Ensure):
            _check_creation(clause, handles)
        else:
            _check_selecting(clause, handles)
        _check_guards(getattr(getattr(clause, "selection", clause), "guards", ()))
        if edits := getattr(clause, "edits", None):
            _check_protected(edits)


def _check_creation(clause: ast.Create | ast.Upsert | ast.Ensure, handles: set[str]) -> None:
    _check_handles(clause, handles)
    _check_calls(clause, UPDATE_FUNCTIONS)
    _check_no_paths(clause)
    for triple in nodes(clause, ast.Triple):
        if isinstance(triple.hops[0].predicate, ast.Var):
            raise invalid("A predicate that is written is a string or a :parameter.")
    _check_paths(clause, clause.handle if isinstance(clause, ast.Upsert) else None)


def _check_selecting(clause: Any, handles: set[str]) -> None:
    selection: ast.Selection = clause.selection
    used = variables(selection.where) & handles
    scope = _raw_scope(selection.where or (), used)
    rest = [getattr(clause, name) for name in clause.__slots__ if name != "selection"]
    _check_handles((selection.target, rest), handles, scope)
    _check_calls(rest, UPDATE_FUNCTIONS)
    _check_paths(rest, selection.target.name if isinstance(selection.target, ast.Var) else None)
    if isinstance(clause, ast.Transition) and isinstance(clause.state, ast.Const):
        check_transition(clause.state.value, clause)


def _check_handles(root: Any, *scopes: set[str]) -> None:
    for name in variables(root):
        if not any(name in scope for scope in scopes):
            message = f"?{name} is neither a handle of this mutation nor bound by its WHERE."
            raise KipError("ReferenceError", message)


def _check_paths(root: Any, target: str | None) -> None:
    in_calls = {name for call in nodes(root, ast.Call) for name in variables(call)}
    for variable in nodes(root, ast.Var):
        if (variable.steps or variable.name in in_calls) and variable.name != target:
            raise invalid(f"An update expression reads only its own target, not ?{variable.name}.")


def _check_guards(guards: Iterable[ast.Guard]) -> None:
    planes = [(guard.plane, guard.facet) for guard in guards]
    if len(set(planes)) < len(planes):
        raise invalid("EXPECT VERSION may guard each plane only once.")


def _check_protected(edits: ast.Edits) -> None:
    named = [name for name, _ in edits.fields if name.split(".")[0] in PROTECTED_FIELDS]
    named += [name for name, _ in edits.attributes if name == "_system"]
    if named:
        raise invalid(f"The engine maintains {named[0]}; no mutation can name it.")
