"""The `koinii` command. Only the subcommand that is asked for is imported and built."""

import atexit
import gc
import sys
from collections.abc import Sequence

from koinii.cli.errors import exit_status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    if arguments is None:
        _collect_seldom()
    return exit_status(lambda: _run(list(sys.argv[1:] if arguments is None else arguments)))


def _collect_seldom() -> None:
    """Searching imported code for garbage, as it loads and at exit, takes a fifth of a command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _run(arguments: list[str]) -> int:
    from koinii.cli import catalogue
    from koinii.cli.output import say

    name, *rest = arguments or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], [*rest[1:], "--help"]
    if name in ("--help", "-h", "help"):
        for line in catalogue.overview():
            say(line)
    elif name == "--version":
        from importlib.metadata import version

        say(f"koinii {version('koinii')}")
    else:
        return catalogue.run(name, rest)
    return 0
