"""`koinii check`."""

from typing import TYPE_CHECKING, Annotated

import typer

from koinii.cli.errors import usage_error
from koinii.cli.options import JsonOption, KbOption
from koinii.cli.output import counted, print_json, say
from koinii.cli.progress import progress_bar
from koinii.cli.storage import open_existing
from koinii.opening import is_server

if TYPE_CHECKING:
    from contexts.integrity import CheckReport


def command(
    kb: KbOption = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild the indexes that are wrong.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Verify a knowledge base, and name each fault.

    The exit status is 1 if a fault is left. Without --repair nothing is changed.
    """
    if is_server(kb):
        raise usage_error("Check the server's own file or database, which may stay in use.")
    with open_existing(kb) as base, progress_bar("Checking") as progress:
        report = base.check(repair=repair, progress=progress)
    if as_json:
        print_json(
            {
                "ok": report.ok,
                "commits": report.commits,
                "handles": report.handles,
                "faults": [fault._asdict() for fault in report.faults],
                "counts": dict(report.counts),
                "repaired": [fault._asdict() for fault in report.repaired],
                "notes": report.notes,
            }
        )
    else:
        _show(report)
    if not report.ok:
        raise typer.Exit(1)


def _show(report: "CheckReport") -> None:
    for fault in report.repaired:
        say(f"Repaired: {fault.message} [{fault.code}]")
    for fault in report.faults:
        say(f"{fault.message} [{fault.code}]")
    for note in report.notes:
        say(note)
    total = report.counts.total()
    if unnamed := total - len(report.faults):
        say(f"And {unnamed:,} more.")
    size = f"{counted(report.handles, 'sentex', 'sentexes')} in {counted(report.commits, 'commit')}"
    say(f"Checked {size}: {counted(total, 'fault') if total else 'no faults'}.")
    if report.repairable:
        say(f"--repair may mend {report.repairable:,}. Copy the file first.")
    elif total:
        say("What is damaged cannot be derived from the rest; restore a backup.")
