"""ASSERT, as the ENSURE PROPOSITION, CREATE ASSERTION and TRANSITION that it stands for."""

from itertools import count

from contexts.errors import excerpt
from kip_bridge.errors import KipError
from kip_bridge.language import ast

FIELDS = {
    "by": "asserted_by",
    "mode": "mode",
    "stance": "stance",
    "confidence": "confidence",
    "at": "asserted_at",
    "valid": "valid_time",
    "context": "context_refs",
    "evidence": "evidence",
}
_serial = count(1)


def hidden_name() -> str:
    """A variable name that no command can spell."""
    return f"#{next(_serial)}"


def is_hidden(name: str) -> bool:
    return name[0] == "#"


def desugar_assert(
    handle: str | None, triple: ast.Triple, given: ast.Object, superseded: ast.Value | None
) -> list[ast.Clause]:
    members = {"stance": ast.Const("support"), **given.members}
    client_key = members.pop("key", None)
    if unknown := sorted(members.keys() - FIELDS):
        known = ", ".join(FIELDS)
        message = f"ASSERT has no member {excerpt(unknown[0])!r}; it takes {known} and key."
        raise KipError("InvalidSyntax", message)
    for required in ("by", "mode"):
        if required not in members:
            raise KipError("InvalidSyntax", f"ASSERT needs the member {required!r}.")

    proposition, assertion = hidden_name(), handle or hidden_name()
    fields = [(FIELDS[name], value) for name, value in members.items()]
    edits = ast.Edits(fields=[("proposition", ast.Var(proposition)), *fields])
    clauses: list[ast.Clause] = [
        ast.Ensure(proposition, triple, ()),
        ast.Create("assertion", assertion, None, client_key, edits),
    ]
    if superseded is not None:
        old = ast.Selection(superseded, None, None, ())
        clauses.append(ast.Transition(old, ast.Const("superseded"), ast.Var(assertion), None))
    return clauses
