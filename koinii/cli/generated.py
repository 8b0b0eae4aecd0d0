"""A subcommand for each operation, made from its signature."""

import inspect
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer

from contexts.names import context_name, is_context_name
from koinii.cli import views
from koinii.cli.errors import usage_error
from koinii.cli.options import JsonOption, KbOption, TokenOption
from koinii.cli.output import print_json, print_json_listing, tell
from koinii.cli.storage import open_existing, write_to
from koinii.formats.selection import is_in_use
from koinii.knowledge_base import KnowledgeBase
from koinii.opening import is_server
from koinii.operations import Caller, Operation
from koinii.operations.fields import DEFAULT_LIMIT
from koinii.operations.operation import REQUIRED, Argument
from koinii.operations.results.result import Json

_ROWS_AT_ONCE = 1000
_OPERATIONS = list[dict[str, Any]]
_PLACES = ("channel", "context")
_METAVARS = (
    dict.fromkeys(("as_of", "at", "valid_from", "valid_until"), "WHEN")
    | dict.fromkeys(("cites", "dispute"), "HANDLE")
    | dict.fromkeys(_PLACES, "CX")
)
# A place that goes by position may also be named, so that --channel works everywhere.
_NAMED = "_named"


def command_for(operation: Operation) -> Callable[..., None]:
    def command(kb: str | None, token: str | None, as_json: bool, **given: Any) -> None:
        perform(operation, _fields(operation, given), kb, as_json, token)

    places = [place.removesuffix("?") for place in operation.positional]
    parameters = [_positional(operation, operation.arguments[name]) for name in places]
    parameters += [
        _option(operation, argument, named=name in places)
        for name, argument in operation.arguments.items()
        if name not in places or name in _PLACES
    ]
    parameters += [
        _parameter("kb", KbOption, None),
        _parameter("token", TokenOption, None),
        _parameter("as_json", JsonOption, False),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = operation.description
    return command


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, annotation=annotation, default=default)


def _positional(operation: Operation, argument: Argument) -> inspect.Parameter:
    name, text = argument.name, _help(argument)
    if argument.type == _OPERATIONS:
        text = "A transcript or JSON array of operations; - for standard input."
        return _parameter(name, Annotated[str, typer.Argument(metavar="FILE", help=text)], REQUIRED)
    optional = name not in operation.positional or name in _PLACES
    described = typer.Argument(metavar=name.upper(), help=text, show_default=False)
    kind = _shell_type(argument.type)
    return _parameter(name, Annotated[kind, described], None if optional else REQUIRED)


def _option(operation: Operation, argument: Argument, *, named: bool) -> inspect.Parameter:
    name, kind, default = argument.name, _shell_type(argument.type), argument.default
    flags, text = ["--" + name.replace("_", "-")], _help(argument)
    if name == "context" and "channel" not in operation.arguments:
        flags.append("--channel")
    if name == "limit":
        text = "The most to list."
        default = None if default == DEFAULT_LIMIT else default
    if get_origin(kind) is list:
        text += " Repeat it for each."
    metavar = _METAVARS.get(name)
    described = typer.Option(
        *flags, help=text, hidden=named, metavar=metavar, show_default=bool(default)
    )
    if kind is str and type(default) is int:
        default = str(default)
    return _parameter(name + _NAMED * named, Annotated[kind, described], None if named else default)


def _help(argument: Argument) -> str:
    # The command line is always the owner.
    sentences = argument.field.text.split(". ")
    return ". ".join(s for s in sentences if "fixed agent" not in s).rstrip(".") + "."


def _shell_type(kind: Any) -> Any:
    """Of a union, the member that can stand for the others."""
    if get_origin(kind) not in (Union, UnionType):
        return kind
    members = [member for member in get_args(kind) if member is not NoneType]
    widest = [member for member in members if get_origin(member) in (list, Literal)]
    return widest[0] if widest else str if str in members else members[0]


def _fields(operation: Operation, given: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for parameter, value in given.items():
        name = parameter.removesuffix(_NAMED)
        if value is not None and fields.setdefault(name, value) != value:
            raise usage_error(f"The {name} is given twice; give it once.")
    for name in operation.positional:
        if name not in fields and not name.endswith("?"):
            raise usage_error(f"Give the {name}, such as CxDeploy.")
    for name, argument in operation.arguments.items():
        if argument.type == _OPERATIONS:
            fields[name] = _operations_in(fields[name])
    return fields


def _operations_in(name: str) -> list[Any]:
    from koinii.formats.transcripts import open_text, read_operations

    with open_text(sys.stdin.fileno() if name == "-" else Path(name)) as file:
        return [body for _, body in read_operations(file, "stdin" if name == "-" else name)]


def perform(
    operation: Operation,
    fields: Json,
    location: str | None,
    as_json: bool,
    token: str | None = None,
) -> None:
    """Run it as the owner or the token, and print its result. Typer has checked the types."""

    def run(kb: Any, **paging: Any) -> Json:
        if is_server(location):
            return dict(kb.send(operation.name, fields | paging))
        return operation.run_checked(Caller.owner(kb), fields | paging)

    if operation.writes and not is_server(location) and token is None:
        result = write_to(location, run)
    else:
        with open_existing(location, token) as kb:
            if not is_server(location):
                _point_out_unknown_places(kb, fields)
            if "limit" in operation.arguments:
                _list(operation, fields, lambda **paging: run(kb, **paging), as_json)
                return
            result = run(kb)
    if as_json:
        print_json(result)
    else:
        views.show(operation.returns.name, result)


def _point_out_unknown_places(kb: KnowledgeBase, fields: Json) -> None:
    """A misspelt channel would otherwise pass for one where all is well."""
    for name in filter(None, map(fields.get, _PLACES)):
        with kb.engine.reading:
            if is_context_name(name) and not is_in_use(kb.engine.present, context_name(name)):
                tell(f"There is no context {name}; `koinii channels` lists the channels.")


def _list(operation: Operation, fields: Json, run: Callable[..., Json], as_json: bool) -> None:
    streams = operation.resumable and "limit" not in fields
    page = run(limit=_ROWS_AT_ONCE if streams else fields.get("limit"))

    def items() -> Iterator[Any]:
        yield from page["items"]
        while streams and page["truncated"]:
            page.update(run(limit=_ROWS_AT_ONCE, cursor=page["cursor"]))
            yield from page["items"]

    if as_json:
        print_json_listing(items(), page)
        return
    views.show(operation.returns.name, {"items": items()})
    if page["truncated"]:
        tell(f"There is more: add --cursor {page['cursor']}")
