"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from koinii.cli.output import console, safe
from koinii.formats.report import Progress

_QUIET_SECONDS = 0.4


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yields `progress(done, total)`. Quick work, and a stderr that is no terminal, get no bar."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    with ExitStack() as stack:
        shown_from = time.monotonic() + _QUIET_SECONDS
        draw: Progress | None = None

        def progress(done: int, total: int | None) -> None:
            nonlocal draw
            if draw is None and time.monotonic() > shown_from:
                draw = stack.enter_context(_bar(label))
            if draw is not None:
                draw(done, total)

        yield progress


@contextmanager
def _bar(label: str) -> Iterator[Progress]:
    from rich import progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,}"),
        progress.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(safe(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
