"""Finding, listing and running subcommands."""

import inspect
import shutil
import textwrap
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NamedTuple

import typer

from contexts.errors import excerpt
from koinii.cli.commands import COMMANDS
from koinii.cli.errors import usage_error
from koinii.cli.generated import command_for
from koinii.operations import FAMILIES, OPERATIONS

_HELP_OPTIONS = {"help_option_names": ["--help", "-h"]}


class Entry(NamedTuple):
    name: str
    group: str
    summary: str


def entries() -> list[Entry]:
    """Every subcommand, in the order of `koinii --help`."""
    written = [Entry(c.name, c.group, _summary(_written(c.module).info.help)) for c in COMMANDS]
    taken = {entry.name for entry in written}
    generated = [
        Entry(name, family.title, _summary(operation.description))
        for family in FAMILIES
        for operation in family.operations
        if (name := operation.name.replace("_", "-")) not in taken
    ]
    return [written[0], *generated, *written[1:]]


def overview() -> Iterator[str]:
    yield "Usage: koinii COMMAND [ARGUMENTS] --kb PATH [--json]"
    yield ""
    yield "A knowledge base that several agents share."
    listed = entries()
    width = max(len(entry.name) for entry in listed)
    for group in dict.fromkeys(entry.group for entry in listed):
        yield from ("", f"{group}:")
        for name, _, summary in (entry for entry in listed if entry.group == group):
            yield from textwrap.wrap(
                summary,
                max(shutil.get_terminal_size().columns, 50),
                initial_indent=f"  {name:{width}}  ",
                subsequent_indent=" " * (width + 4),
            )
    yield ""
    yield "`koinii COMMAND --help` explains one. `koinii --version` prints the version."


def run(name: str, arguments: list[str]) -> int:
    name = name.replace("_", "-")
    app = app_for(name)
    app.rich_markup_mode = None
    command = typer.main.get_command(app)
    # Not `command.main`, which would make its own messages of errors, interrupts and closed pipes.
    try:
        with command.make_context(f"koinii {name}", arguments, None, **_HELP_OPTIONS) as context:
            command.invoke(context)
    except typer.Exit as leaving:
        return leaving.exit_code
    except typer.Abort:
        raise KeyboardInterrupt from None
    except typer.TyperException as error:
        message = " ".join(error.format_message().replace("Value error, ", "").split())
        stop = "" if message.endswith((".", "?", ")")) else "."
        raise usage_error(f"{message}{stop} See `koinii {name} --help`.") from None
    return 0


def app_for(name: str) -> typer.Typer:
    for command in COMMANDS:
        if command.name == name:
            return _written(command.module)
    operation = OPERATIONS.get(name.replace("-", "_"))
    if operation is None:
        raise _unknown(name)
    return _alone(command_for(operation))


def _written(module_name: str) -> typer.Typer:
    module = import_module(module_name)
    app: typer.Typer = getattr(module, "app", None) or _alone(module.command)
    return app


def _alone(function: Callable[..., None]) -> typer.Typer:
    app = typer.Typer(add_completion=False, help=inspect.getdoc(function))
    app.command()(function)
    return app


def _summary(help_text: str | None) -> str:
    return " ".join(str(help_text).split("\n\n")[0].split())


def _unknown(name: str) -> Exception:
    from difflib import get_close_matches

    if name.startswith("-"):
        return usage_error("Options come after the command, as in `koinii moves --kb team.db`.")
    alike = get_close_matches(name, [entry.name for entry in entries()], 1)
    hint = f"did you mean {alike[0]}?" if alike else "`koinii --help` lists them."
    return usage_error(f"There is no command {excerpt(name)!r}; {hint}")
