"""The hand-written subcommands, one to a module. All others come from the operations table.

A module has a function `command`, or a `typer.Typer` named `app` if it has subcommands of its
own. It is imported only to run it or to list it, and imports heavy libraries inside functions.
"""

from typing import NamedTuple


class Command(NamedTuple):
    name: str
    module: str
    group: str
    """Its heading in `koinii --help`."""


COMMANDS = (
    Command("demo", "koinii.cli.commands.demo", "Getting started"),
    Command("temporal", "koinii.cli.commands.temporal", "Dated facts"),
    Command("kip", "koinii.cli.commands.kip", "KIP"),
    Command("kip-readonly", "koinii.cli.commands.kip_readonly", "KIP"),
    Command("import", "koinii.cli.commands.importing", "Files and feeds"),
    Command("export", "koinii.cli.commands.exporting", "Files and feeds"),
    Command("copy", "koinii.cli.commands.copying", "Files and feeds"),
    Command("check", "koinii.cli.commands.check", "Files and feeds"),
    Command("capsule", "koinii.cli.commands.capsule", "Files and feeds"),
    Command("sparql", "koinii.cli.commands.sparql", "Files and feeds"),
    Command("watch", "koinii.cli.commands.watch", "Files and feeds"),
    Command("serve", "koinii.cli.commands.serve", "Serving"),
    Command("inspect", "koinii.cli.commands.inspecting", "Serving"),
    Command("token", "koinii.cli.commands.token", "Serving"),
    Command("mcp", "koinii.cli.commands.mcp", "Serving"),
    Command("simulate", "koinii.cli.commands.simulate", "Simulation"),
    Command("clojure", "koinii.cli.commands.clojure", "Clojure"),
    Command("vaelii", "koinii.cli.commands.vaelii", "Clojure"),
)
