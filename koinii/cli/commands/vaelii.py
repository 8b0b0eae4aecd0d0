"""koinii vaelii"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from koinii.cli.options import JsonOption, KbOption
from koinii.cli.output import counted, print_json, print_table, say
from koinii.cli.progress import progress_bar
from koinii.cli.storage import open_existing, write_to

if TYPE_CHECKING:
    from koinii.clojure.vaelii import TransferReport

app = typer.Typer(help="Move a conversation to or from Vaelii, or compare.", add_completion=False)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of Vaelii's disk store.")]
_MOST_ROWS = 50
_FINDING = ("Side", "Handle", "Sentence", "Context", "Why")


@app.command()
def push(folder: Folder, kb: KbOption = None, as_json: JsonOption = False) -> None:
    """Add a knowledge base's sentexes to a Vaelii store.

    The store is made if need be. Whatever Vaelii cannot hold is listed.
    """
    from koinii.clojure import vaelii

    with open_existing(kb) as base, progress_bar("Pushing") as progress:
        report = vaelii.push(base, folder, progress=progress)
    _show_transfer("Pushed", report, as_json)


@app.command()
def pull(folder: Folder, kb: KbOption = None, as_json: JsonOption = False) -> None:
    """Add a Vaelii store's sentexes to a knowledge base.

    It is one commit. Whatever Koinii cannot hold is listed.
    """
    from koinii.clojure import vaelii

    with progress_bar("Pulling") as progress:
        report = write_to(kb, lambda base: vaelii.pull(base, folder, progress=progress))
    _show_transfer("Pulled", report, as_json)


@app.command()
def compare(
    transcript: Annotated[Path, typer.Argument(help="JSON Lines of operations.")],
    as_json: JsonOption = False,
) -> None:
    """Play a transcript on both, in memory, and show where they differ. If they do, exit with 1."""
    from koinii.clojure import vaelii

    with progress_bar("Playing") as progress:
        found = vaelii.compare(transcript, progress=progress)
    if as_json:
        print_json({"alike": found.alike} | _as_json(found))
    else:
        played, beliefs = counted(found.played, "operation"), counted(found.beliefs, "belief")
        verdict = "they agree" if found.alike else "they differ"
        say(f"Played {played} on both and compared {beliefs}: {verdict}.")
        _section("Other outcomes", ("Where", "Op", "Koinii", "Vaelii"), found.divergences)
        _section("Not played on Vaelii", ("Where", "Op", "Why"), found.unplayed)
        _section("Held differently at the end", _FINDING, found.differences)
    if not found.alike:
        raise typer.Exit(1)


def _show_transfer(verb: str, report: "TransferReport", as_json: bool) -> None:
    if as_json:
        print_json(_as_json(report))
        return
    say(f"{verb} {counted(report.moved, 'sentex', 'sentexes')}, {report.added:,} of them new.")
    outcome = counted(len(report.differences), "difference") if report.differences else "all equal"
    say(f"Compared {counted(report.beliefs, 'belief')}: {outcome}.")
    if report.staying:
        say(f"Not moved: {', '.join(f'{kind} ({n:,})' for kind, n in report.staying.items())}.")
    _section("Left out", _FINDING, report.left_out)
    _section("Changed", _FINDING, report.changed)
    _section("Believed differently", _FINDING, report.differences)


def _section(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        more = f"; these are the first {_MOST_ROWS}, and --json lists all" * (
            len(rows) > _MOST_ROWS
        )
        say()
        say(f"{title} ({len(rows):,}{more}):")
        print_table(headers, rows[:_MOST_ROWS])


def _as_json(report: object) -> dict[str, Any]:
    return {
        name: [row._asdict() for row in value] if isinstance(value, list) else value
        for name, value in vars(report).items()
    }
