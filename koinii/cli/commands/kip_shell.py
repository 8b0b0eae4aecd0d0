"""The interactive KIP shell."""

import os
from collections.abc import Callable
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from contexts.errors import excerpt
from kip_bridge import KipError
from kip_bridge.language.parser import parse
from koinii.cli.commands.kip_script import read_parameter, split
from koinii.cli.commands.kip_session import Session
from koinii.cli.errors import exit_status, usage_error
from koinii.cli.output import json_text, print_table, say, tell

_HELP = r"""Enter runs a command that is complete on one line. End a longer one with ; or an empty
line. Alt-Enter always starts a new line. Up and Ctrl-R search the history.
Ctrl-C drops the input or stops the command. A ?handle that a write makes becomes :handle.

  \set NAME=VALUE   give :NAME a value, as JSON or else as text
  \unset NAME       forget it
  \params           list the parameters
  \more             show the next page of the last result
  \json             switch between tables and JSON
  \run FILE         run the commands in a file
  \quit             leave, as Ctrl-D does

  CREATE CONCEPT ?alice { TYPE "Person" NAME "Alice" }
  SEARCH CONCEPT "alice"
  FIND(?p.id, ?p.name) WHERE { ?p {type: "Person"} } LIMIT 10
  DESCRIBE PRIMER"""
_BARE = {"help": r"\help", "?": r"\help", "quit": r"\quit", "exit": r"\quit"}


def interact(session: Session) -> None:
    session.starts_empty = not session.exists()
    if session.starts_empty:
        tell("There is no knowledge base there yet; the first write creates it.")
    session.more_hint = r"type \more"
    prompt: PromptSession[str] = PromptSession(
        "kip> ",
        multiline=True,
        prompt_continuation="...> ",
        history=_history(),
        key_bindings=_keys(),
    )
    tell(r"KIP 2.0. Type \help for help, and Ctrl-D to leave.")
    while True:
        try:
            if text := prompt.prompt().strip():
                exit_status(lambda: _obey(session, text))
        except KeyboardInterrupt:
            continue
        except (EOFError, _Quit):
            return


class _Quit(BaseException):
    """Passes through the handler that keeps the shell alive after an error."""


def _history() -> History:
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    name = os.environ.get("KOINII_HISTORY", f"{state}/koinii/kip_history")
    if not name:
        return InMemoryHistory()
    path = Path(name).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        tell(f"The history is not saved: {path}: {error.strerror}.")
        return InMemoryHistory()
    return FileHistory(path)


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        recalled = buffer.text in buffer.history.get_strings()
        if recalled or is_finished(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    return keys


def is_finished(text: str) -> bool:
    """Past the first line only the writer can tell, since a LIMIT or a guard may follow."""
    if "\n" in text or text.lstrip().startswith("{"):
        return text.rstrip().endswith(";") or not text.rpartition("\n")[2].strip()
    pieces = split(text)
    if not pieces or text.rstrip().endswith(";"):
        return True
    try:
        parse(pieces[-1].text)
    except KipError as error:
        ended_early: bool = error.details.get("column", 0) > len(pieces[-1].text)
        return not ended_early
    return True


def _obey(session: Session, text: str) -> int:
    text = _BARE.get(text.removesuffix(";").lower(), text)
    if not text.startswith("\\"):
        session.run(text.removesuffix(";"))
        return 0
    name, _, rest = text[1:].partition(" ")
    if name not in _ACTIONS:
        raise usage_error(f"There is no \\{excerpt(name)}; \\help lists what there is.")
    _ACTIONS[name](session, rest.strip())
    return 0


def _help(session: Session, rest: str) -> None:
    for line in _HELP.splitlines():
        say(line)


def _set(session: Session, rest: str) -> None:
    name, value = read_parameter(rest)
    session.parameters[name] = (
        value.strip() if isinstance(value, str) and '"' not in rest else value
    )


def _unset(session: Session, rest: str) -> None:
    session.parameters.pop(rest.removeprefix(":"), None)


def _params(session: Session, rest: str) -> None:
    rows = ((f":{name}", json_text(value)) for name, value in session.parameters.items())
    print_table(("name", "value"), rows, empty="There are no parameters.")


def _more(session: Session, rest: str) -> None:
    if session.next_page is None:
        raise usage_error("The last result has no next page.")
    command, parameters = session.next_page
    session.run_script([(command, "")], parameters)


def _json(session: Session, rest: str) -> None:
    session.as_json = not session.as_json
    tell("Showing JSON." if session.as_json else "Showing tables.")


def _run(session: Session, rest: str) -> None:
    if rest in ("", "-"):
        raise usage_error(r"Name a file, as in \run people.kip.")
    session.run_file(os.path.expanduser(rest))


def _quit(session: Session, rest: str) -> None:
    raise _Quit


_ACTIONS: dict[str, Callable[[Session, str], None]] = {
    "help": _help,
    "?": _help,
    "set": _set,
    "unset": _unset,
    "params": _params,
    "more": _more,
    "json": _json,
    "run": _run,
    "quit": _quit,
    "q": _quit,
}
