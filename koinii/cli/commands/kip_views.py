"""KIP's answers, for people."""

import json
from collections.abc import Iterator
from typing import Any

from kip_bridge.language import ast
from kip_bridge.schema import local_name
from koinii.cli.output import counted, json_text, print_json, print_table, say, tell
from koinii.operations.results.result import Json


def show(command: ast.Command, response: Json, more_hint: str) -> None:
    outcome, statement = response["results"][0], command.statement
    result = outcome.get("result")
    if "receipt" in outcome:
        _show_write(outcome["receipt"])
    elif isinstance(statement, ast.Find):
        _show_rows(statement, result)
    elif isinstance(statement, ast.Export):
        print_json(result)
    elif isinstance(statement, ast.Meta) and statement.name == "search":
        print_table(("id", "score", "type", "text"), map(_hit, result))
    elif isinstance(statement, ast.Meta) and statement.name.startswith(("history", "changes")):
        print_table(("sequence", "committed at", "changes"), map(_transaction, result))
    elif isinstance(result, list):
        _show_list(result)
    else:
        for line in _outline(result):
            say(line)
    for warning in response.get("warnings", ()):
        tell(f"Warning: {warning['message']}")
    cursor = outcome.get("next_cursor")
    if cursor and isinstance(statement, ast.Meta) and statement.name.startswith("changes"):
        tell(f"For later changes: CHANGES SINCE {json.dumps(cursor)}")
    elif cursor:
        tell("There is more: " + more_hint.format(cursor=json.dumps(cursor)))


def _show_write(receipt: Json) -> None:
    summary = receipt["change_summary"]
    changes = summary["changes"]
    done = f"Sequence {receipt.get('space_seq')}: {counted(len(changes), 'change')}."
    say(done if changes else "Nothing changed.")
    names = {id_: f"?{name}" for name, id_ in summary.get("handles", {}).items()}
    effects = dict.fromkeys(names, "unchanged") | {each["id"]: each["op"] for each in changes}
    if effects:
        rows = ((id_, effect, names.get(id_)) for id_, effect in effects.items())
        print_table(("id", "change", "handle"), rows)


def _show_rows(find: ast.Find, rows: list[Any]) -> None:
    headers = [_spelling(projection) for projection in find.projections]
    table = ([row] for row in rows) if len(headers) == 1 else rows
    print_table(headers, ([_cell(value) for value in row] for row in table))


def _spelling(node: Any) -> str:
    if isinstance(node, ast.Call):
        return (
            f"{node.name}({'DISTINCT ' * node.distinct}{', '.join(map(_spelling, node.arguments))})"
        )
    return ".".join((f"?{node.name}", *node.steps)) if isinstance(node, ast.Var) else "value"


def _cell(value: Any) -> str:
    """An element is shown by its id and name; --json has the whole of it."""
    if isinstance(value, dict) and "id" in value and (len(value) == 1 or "_system" in value):
        return " ".join(filter(None, (value["id"], _gist(value))))
    if isinstance(value, dict) and "candidate_projections" in value:
        return f"{value['status']} {', '.join(map(_cell, value['accepted_values']))}"
    if isinstance(value, dict) and {"status", "support", "opposition"} <= value.keys():
        return str(value["status"])
    return value if isinstance(value, str) else json_text(value)


def _gist(element: Json) -> str | None:
    if "predicate_ref" in element:
        subject, object_ = _cell(element["subject"]), _cell(element["object"])
        return f"({subject}, {local_name(element['predicate_ref'])}, {object_})"
    if "stance" in element:
        about = element["asserted_by"]["id"], element["stance"], element["proposition"]["id"]
        return "{}: {} {}".format(*about)
    names = ("name", "key", "evidence_class", "activity_class")
    return next((element[name] for name in names if name in element), None)


def _hit(hit: Json) -> tuple[str, ...]:
    what = local_name(hit["schema_ref"]) if "schema_ref" in hit else hit["kind"]
    details = ", ".join(hit[name] for name in ("stance", "status") if name in hit)
    what += f" ({details})" * bool(details)
    return hit["id"], f"{hit['retrieval']['score']:.2f}", what, hit["snippet"]


def _transaction(envelope: Json) -> tuple[Any, ...]:
    changes = ", ".join(f"{change['op']} {change['id']}" for change in envelope["changes"])
    return envelope["space_seq"], envelope["committed_at"], changes


def _show_list(items: list[Any]) -> None:
    records = [item if isinstance(item, dict) else {"value": item} for item in items]
    headers = list(dict.fromkeys(name for record in records for name in record))
    print_table(headers, ([_cell(record.get(name, "")) for name in headers] for record in records))


def _outline(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for name, member in value.items():
            lines = list(_outline(member))
            if member and isinstance(member, dict | list):
                yield f"{name}:"
                yield from (f"  {line}" for line in lines)
            else:
                yield f"{name}: {lines[0]}"
    elif isinstance(value, list) and value:
        for item in value:
            for number, line in enumerate(_outline(item)):
                yield ("  " if number else "- ") + line
    else:
        yield _cell(value)
