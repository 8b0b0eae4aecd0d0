"""koinii clojure"""

import signal
from pathlib import Path
from typing import Annotated

import typer

import koinii
from koinii.cli.errors import usage_error
from koinii.cli.options import KbOption


def command(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT.clj", help="The Clojure file.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="Its *command-line-args*; put -- before options.")
    ] = None,
    kb: KbOption = None,
) -> None:
    """Run a Clojure script on a knowledge base.

    It runs in the namespace user, with kb bound and koinii.speech-acts and koinii.core loaded.
    Each move is committed as it is made, and stays if the script later fails.
    """
    from koinii.clojure import jvm, running

    if not kb:
        raise usage_error("Say which knowledge base to use: add --kb PATH, or set KOINII_KB.")
    # So that a missing script or JVM leaves no new file.
    running.read_script(script)
    jvm.start()
    # Python would act on Ctrl-C only when Clojure next called it.
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with koinii.open(kb) as base:
            running.run_script(script, base, arguments or ())
    finally:
        signal.signal(signal.SIGINT, previous)
