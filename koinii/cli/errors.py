"""Every failure ends as one line on standard error and an exit status."""

import os
import sys
from collections.abc import Callable

from contexts.errors import KoiniiError
from koinii.cli.output import tell

REFUSED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def usage_error(message: str) -> KoiniiError:
    """A mistake in the command line itself."""
    return KoiniiError("usage", message)


def exit_status(run: Callable[[], int]) -> int:
    try:
        status = run()
        sys.stdout.flush()
        return status
    except KoiniiError as error:
        tell(f"koinii: {error.message} [{error.code}]")
        return MISUSED if error.code == "usage" else REFUSED
    except KeyboardInterrupt:
        tell("koinii: Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("KOINII_DEBUG"):
            raise
        if isinstance(error, OSError):
            where = f"{error.filename}: " if error.filename else ""
            tell(f"koinii: {where}{error.strerror or error}. [io]")
            _flush_or_drop_output()
        else:
            tell(f"koinii: {type(error).__name__}: {error}. KOINII_DEBUG=1 shows where. [internal]")
        return REFUSED


def _flush_or_drop_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        _drop_output()


def _drop_output() -> None:
    # Python flushes once more as it exits, and would complain about the same failure.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
