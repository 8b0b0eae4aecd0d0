"""Builds the syntax tree as the parser reduces each rule of kip.lark."""

import json
from collections.abc import Sequence
from typing import Any

from lark import Token, Transformer, v_args

from contexts.errors import excerpt
from kip_bridge import limits
from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.checks import invalid
from kip_bridge.language.sugar import desugar_assert, hidden_name
from kip_bridge.operands import read_number

Part = tuple[str, Any]
REPEATABLE = ("SET FACET", "UNSET FACET")


def _text(token: Token) -> str:
    try:
        text: str = json.loads(token)
        text.encode()
    except ValueError:
        raise invalid(f"{excerpt(ascii(str(token)))} is not a valid JSON string.", token) from None
    return text


def _name(variable: Token | None) -> Any:
    return variable and variable[1:]


def _once_each(parts: Sequence[Part]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for clause, content in parts:
        if clause in found and clause not in REPEATABLE:
            raise invalid(f"{clause} may appear only once in a body.")
        found[clause] = content
    return found


def _edits(parts: Sequence[Part]) -> ast.Edits:
    edits = ast.Edits()
    lists: dict[str, list[Any]] = {
        "SET FIELDS": edits.fields,
        "SET ATTRIBUTES": edits.attributes,
        "SET FACET": edits.facets,
        "SET STRUCTURAL": edits.links,
        "UNSET ATTRIBUTES": edits.unset_attributes,
        "UNSET FACET": edits.unset_facets,
        "UNSET STRUCTURAL": edits.unset_links,
    }
    for clause, content in parts:
        if clause in lists:
            lists[clause].extend(content)
    return edits


def _structural(statement: str, target: ast.Triple | ast.TupleId) -> ast.Triple:
    if isinstance(target, ast.TupleId):
        raise invalid(f"{statement} needs (subject, predicate, object); (id: …) only matches.")
    return target


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    def __default__(self, data: str, children: list[Any], meta: Any) -> Any:
        if data.startswith("meta_"):
            return ast.Meta(data.removeprefix("meta_"), tuple(children))
        return super().__default__(data, children, meta)  # type: ignore[no-untyped-call]

    def only(self, child: Any) -> Any:
        return child

    def several(self, *children: Any) -> tuple[Any, ...]:
        return children

    hops = guards = several

    # Values

    def parameter(self, token: Token) -> ast.Param:
        return ast.Param(token[1:])

    def variable(self, token: Token, *steps: str) -> ast.Var:
        return ast.Var(token[1:], steps)

    path = variable

    def string(self, token: Token) -> ast.Const:
        return ast.Const(_text(token))

    def number(self, token: Token) -> ast.Const:
        try:
            return ast.Const(read_number(str(token)))
        except KipError as error:
            raise invalid(error.message, token) from None

    def constant(self, token: Token) -> ast.Const:
        return ast.Const(json.loads(token))

    def key(self, token: Token) -> str:
        return _text(token) if token.type == "STRING" else str(token)

    def array(self, *items: ast.Value) -> ast.Array:
        return ast.Array(items)

    member = several

    def object(self, *pairs: tuple[str, ast.Value]) -> ast.Object:
        members: dict[str, ast.Value] = {}
        for key, value in pairs:
            if key in members:
                raise invalid(f"The key {excerpt(key)!r} appears twice in one object.")
            members[key] = value
        return ast.Object(members)

    def call(self, name: Token, distinct: Token | None, *arguments: ast.Value) -> ast.Call:
        return ast.Call(name.upper(), arguments, distinct is not None)

    def any_of(self, *operands: ast.Value) -> ast.Call:
        return ast.Call("||", operands)

    def all_of(self, *operands: ast.Value) -> ast.Call:
        return ast.Call("&&", operands)

    def comparison(self, left: ast.Value, *rest: Any) -> ast.Value:
        if len(rest) > 2 * limits.NESTING_DEPTH:
            message = f"At most {limits.NESTING_DEPTH} comparisons can be chained."
            raise KipError("ResourceExhausted", message)
        for operator, right in zip(rest[::2], rest[1::2], strict=True):
            left = ast.Call(str(operator), (left, right))
        return left

    def negation(self, operand: ast.Value) -> ast.Call:
        return ast.Call("!", (operand,))

    def minus(self, operand: ast.Value) -> ast.Call:
        return ast.Call("-", (operand,))

    # Patterns

    def block(self, *patterns: ast.Pattern) -> ast.Block:
        if len(patterns) > limits.PATTERNS_PER_BLOCK:
            message = (
                f"A block has at most {limits.PATTERNS_PER_BLOCK} patterns; use IN for a list."
            )
            raise KipError("ResourceExhausted", message)
        return patterns

    def element_pattern(self, name: Token, kind: Token | None, fields: ast.Object) -> Any:
        return ast.ElementPattern(name[1:], kind.lower() if kind else "concept", fields)

    def proposition_pattern(self, name: Token | None, target: Any) -> ast.PropositionPattern:
        return ast.PropositionPattern(_name(name), target)

    def structural_pattern(self, name: Token | None, *terms: Any) -> ast.StructuralPattern:
        return ast.StructuralPattern(_name(name), *terms)

    def belief_pattern(self, name: Token, target: Any) -> ast.BeliefPattern:
        if isinstance(target, ast.Triple) and target.is_path:
            raise invalid("BELIEF takes one exact predicate, not a path.", name)
        return ast.BeliefPattern(name[1:], target)

    def slot_pattern(self, name: Token, subject: Any, predicate: Any) -> ast.SlotPattern:
        return ast.SlotPattern(name[1:], subject, predicate)

    def filter(self, condition: ast.Value) -> ast.Filter:
        return ast.Filter(condition)

    def not_block(self, block: ast.Block) -> ast.Nested:
        return ast.Nested("NOT", block)

    def optional_block(self, block: ast.Block) -> ast.Nested:
        return ast.Nested("OPTIONAL", block)

    def union_block(self, block: ast.Block) -> ast.Nested:
        return ast.Nested("UNION", block)

    def triple(self, subject: ast.Value, hops: tuple[ast.Hop, ...], object_: Any) -> ast.Triple:
        triple = ast.Triple(subject, hops, object_)
        if triple.is_path and any(isinstance(hop.predicate, ast.Var) for hop in hops):
            raise invalid("A predicate variable takes no quantifier and no alternatives.")
        return triple

    def tuple_id(self, id_: ast.Value) -> ast.TupleId:
        return ast.TupleId(id_)

    def hop(self, predicate: ast.Value, bounds: tuple[int, int | None] | None) -> ast.Hop:
        return ast.Hop(predicate, *bounds, quantified=True) if bounds else ast.Hop(predicate)

    def exactly(self, count: Token) -> tuple[int, int]:
        return int(count), int(count)

    def between(self, least: Token, most: Token | None) -> tuple[int, int | None]:
        if most is not None and int(most) < int(least):
            raise invalid(f"The path's upper bound {most} is below its lower bound.", most)
        return int(least), None if most is None else int(most)

    # KQL and META

    def find(self, *clauses: Any) -> ast.Find:
        return ast.Find(*clauses)

    def sort_key(self, expression: ast.Value, direction: Token | None) -> ast.SortKey:
        return ast.SortKey(expression, direction is not None and direction.type == "DESC")

    def export(self, *clauses: Any) -> ast.Export:
        return ast.Export(*clauses)

    def search_kind(self, kind: str = "proposition") -> ast.Const:
        return ast.Const(kind.lower())

    # KML. Each statement becomes a list of clauses, since ASSERT stands for several.

    def mutate(self, *statements: list[ast.Clause]) -> ast.Mutation:
        return ast.Mutation(tuple(clause for each in statements for clause in each), block=True)

    def create(self, kind: Token, handle: Token, *parts: Part) -> list[ast.Clause]:
        found, edits = _once_each(parts), _edits(parts)
        if kind.type == "CONCEPT" and "TYPE" not in found:
            raise invalid("CREATE CONCEPT needs a TYPE clause.", kind)
        if "NAME" in found:
            edits.fields.append(("name", found["NAME"]))
        type_, client_key = found.get("TYPE"), found.get("CLIENT KEY")
        return [ast.Create(kind.lower(), handle[1:], type_, client_key, edits)]

    def upsert(self, kind: Token, handle: Token, *rest: Any) -> list[ast.Clause]:
        *parts, guards = rest
        match = _once_each(parts).get("MATCH")
        if match is None or not match.members.keys() & {"id", "key"}:
            raise invalid("UPSERT needs MATCH with an id or a key; a name is not identity.", kind)
        return [ast.Upsert(handle[1:], match, _edits(parts), guards)]

    def ensure(self, handle: Token | None, target: Any, guards: Any) -> list[ast.Clause]:
        triple = _structural("ENSURE PROPOSITION", target)
        return [ast.Ensure(_name(handle) or hidden_name(), triple, guards)]

    def assert_(self, handle: Token | None, target: Any, members: Any, old: Any) -> Any:
        return desugar_assert(_name(handle), _structural("ASSERT", target), members, old)

    def update(self, target: ast.Value, *rest: Any) -> list[ast.Clause]:
        *parts, tail = rest
        return [ast.Update(ast.Selection(target, *tail), _edits(parts))]

    def transition(self, target: ast.Value, state: Any, by: Any, *rest: Any) -> list[ast.Clause]:
        *parts, tail = rest
        edits = _edits(parts) if parts else None
        return [ast.Transition(ast.Selection(target, *tail), state, by, edits)]

    def set_retention(self, target: ast.Value, retention: Any, tail: Any) -> list[ast.Clause]:
        return [ast.SetRetention(ast.Selection(target, *tail), retention)]

    def purge(self, target: ast.Value, tail: Any, policy: Any, _: None) -> list[ast.Clause]:
        return [ast.Purge(ast.Selection(target, *tail), policy)]

    def purge_payload(self, target: ast.Value, tail: Any, _: None) -> list[ast.Clause]:
        return [ast.PurgePayload(ast.Selection(target, *tail))]

    def merge(self, _: Token, source: Any, into: Any, where: Any, guards: Any) -> list[ast.Clause]:
        return [ast.Merge(ast.Selection(source, where, None, guards), into)]

    def confirmation(self, word: ast.Const) -> None:
        if word.value != "PURGE":
            raise invalid('A purge is confirmed by exactly CONFIRM "PURGE".')

    selection = several

    def type(self, symbol: ast.Value) -> Part:
        return "TYPE", symbol

    def name(self, name: ast.Value) -> Part:
        return "NAME", name

    def client_key(self, key: ast.Value) -> Part:
        return "CLIENT KEY", key

    def match(self, fields: ast.Object) -> Part:
        return "MATCH", fields

    def set_fields(self, values: ast.Object) -> Part:
        return "SET FIELDS", values.members.items()

    def set_attributes(self, values: ast.Object) -> Part:
        return "SET ATTRIBUTES", values.members.items()

    def set_facet(self, facet: ast.Value, values: ast.Object) -> Part:
        return "SET FACET", [(facet, values)]

    def set_structural(self, *links: ast.Link) -> Part:
        return "SET STRUCTURAL", links

    def unset_attributes(self, keys: tuple[str, ...]) -> Part:
        return "UNSET ATTRIBUTES", keys

    def unset_facet(self, facet: ast.Value, keys: tuple[str, ...]) -> Part:
        return "UNSET FACET", [(facet, keys)]

    def unset_structural(self, *links: ast.Link) -> Part:
        return "UNSET STRUCTURAL", links

    def link(self, *parts: Any) -> ast.Link:
        return ast.Link(*parts)

    def guard(self, version: ast.Value, plane: tuple[Any, ...] | None) -> ast.Guard:
        return ast.Guard(version, *plane or ())

    def attributes_plane(self) -> tuple[str]:
        return ("attributes",)

    def structural_plane(self) -> tuple[str]:
        return ("structural",)

    def retention_plane(self) -> tuple[str]:
        return ("retention",)

    def facet_plane(self, facet: ast.Value) -> tuple[str, ast.Value]:
        return "facets", facet
