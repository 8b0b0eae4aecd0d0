"""Running the commands or the request in a text, and printing what they answer."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import koinii
from contexts.errors import KoiniiError
from kip_bridge import KipError
from kip_bridge.language import ast
from kip_bridge.language.parser import parse
from koinii.cli.commands import kip_views
from koinii.cli.commands.kip_script import Piece, read_strict_json, split
from koinii.cli.output import print_json
from koinii.cli.storage import open_existing, write_to
from koinii.formats.transcripts import open_text
from koinii.operations import OPERATIONS, Caller
from koinii.operations.families.kip import commands_in, first_error, refusal, request_for
from koinii.operations.results.result import Json
from koinii.speech_acts import is_remote

_Result = TypeVar("_Result")


class _Failed(KoiniiError):
    """Carries a failed response out of the transaction that it undoes."""

    def __init__(self, response: Json, place: str = "") -> None:
        error = refusal(first_error(response) or {}, place)
        super().__init__(error.code, error.message)
        self.response = response


class Session(ExitStack):
    """The knowledge base is opened when it is first needed, and created only by a write."""

    def __init__(
        self, location: str | None, parameters: Json, *, as_json: bool, readonly: bool
    ) -> None:
        super().__init__()
        self.location, self.parameters, self.as_json = location, parameters, as_json
        self.next_page: tuple[ast.Command, Json] | None = None
        """The command and parameters that continue the last result, if it has more."""
        self.more_hint = "add CURSOR {cursor}"
        self.starts_empty = False
        """Whether a knowledge base that does not exist yet reads as an empty one."""
        self._readonly = readonly
        self._kb: koinii.KnowledgeBase | None = None

    def __enter__(self) -> Self:
        if self.location == ":memory:":
            self._kb = self.enter_context(koinii.open())
        return self

    def open(self) -> koinii.KnowledgeBase:
        if self._kb is None:
            self._kb = self.enter_context(open_existing(self.location))
        return self._kb

    def exists(self) -> bool:
        try:
            self.open()
        except KoiniiError as error:
            if error.code != "not-found" or self._readonly:
                raise
        return self._kb is not None

    def run_file(self, name: str) -> None:
        with open_text(sys.stdin.fileno() if name == "-" else Path(name)) as file:
            text = file.read()
        self.run(text, "stdin" if name == "-" else name)

    def run(self, text: str, name: str = "") -> None:
        """`name` is that of the file, for messages."""
        try:
            if text.lstrip().startswith("{"):
                self._run_request(read_strict_json(text, name or "The request"))
            else:
                self._run_commands(split(text), name)
        except _Failed as failure:
            if self.as_json or text.lstrip().startswith("{"):
                print_json(failure.response)
            raise

    def _run_request(self, request: Json) -> None:
        if self.parameters and isinstance(request.setdefault("parameters", {}), dict):
            request["parameters"] = self.parameters | request["parameters"]

        def work(kb: koinii.KnowledgeBase) -> Json:
            response = self._send(kb, request)
            if response["status"] == "failed":
                raise _Failed(response)
            return response

        # What a partial request has committed is kept.
        response = self._perform(work, commands_in(request))
        if first_error(response):
            raise _Failed(response)
        print_json(response)

    def _run_commands(self, pieces: list[Piece], name: str) -> None:
        if not pieces:
            message = f"{name or 'The text'} has no command; try DESCRIBE PRIMER."
            raise KoiniiError("InvalidSyntax", message)
        several = len(pieces) > 1
        script = []
        for piece in pieces:
            place = f"{name}, line" if name else "Line"
            place = f"{place} {piece.line}: " if name or several else ""
            try:
                script.append((piece.parsed(), place))
            except KipError as error:
                if "line" in error.details:
                    place = name and f"{name}: "
                response = {"kip": "2.0", "status": "failed", "results": []}
                raise _Failed(response | {"error": error.to_wire()}, place) from None
        self.run_script(script, self.parameters)

    def run_script(self, script: list[tuple[ast.Command, str]], given: Json) -> None:
        """Each command comes with its place. A `?handle` is a `:parameter` of those after it."""
        commands = [command for command, _ in script]
        together = len(commands) > 1 and self._writes(commands)

        def work(kb: koinii.KnowledgeBase) -> tuple[list[Json], Json]:
            responses: list[Json] = []
            handles: Json = {}
            with kb.transaction() if together else nullcontext():
                for command, place in script:
                    known = {
                        name: handles[name] if name in handles else given[name]
                        for name in command.parameters
                        if name in handles or name in given
                    }
                    response = self._send(kb, request_for(command.text, known))
                    if first_error(response):
                        raise _Failed(response, place)
                    responses.append(response)
                    summary = response["results"][0].get("receipt", {}).get("change_summary", {})
                    handles |= {
                        name: {"id": id_} for name, id_ in summary.get("handles", {}).items()
                    }
            return responses, handles

        responses, handles = self._perform(work, commands)
        self.parameters |= handles
        cursor = responses[-1]["results"][0].get("next_cursor")
        self.next_page = _continued(commands[-1], given | handles, cursor) if cursor else None
        for command, response in zip(commands, responses, strict=True):
            if self.as_json:
                print_json(response)
            else:
                kip_views.show(command, response, self.more_hint)

    def _writes(self, commands: list[ast.Command]) -> bool:
        return not self._readonly and any(command.language == "KML" for command in commands)

    def _perform(
        self, work: Callable[[koinii.KnowledgeBase], _Result], commands: list[ast.Command]
    ) -> _Result:
        if self._kb is None and self._writes(commands):
            return write_to(self.location, work)
        if self.starts_empty and not self.exists():
            with koinii.open() as empty:
                return work(empty)
        return work(self.open())

    def _send(self, kb: Any, request: Json) -> Json:
        operation = OPERATIONS["kip_readonly" if self._readonly else "kip"]
        fields = {"request": request}
        if is_remote(kb):
            response: Json = kb.send(operation.name, fields)
        else:
            response = operation.perform(Caller.owner(kb), fields)
        return response


def _continued(command: ast.Command, given: Json, cursor: str) -> tuple[ast.Command, Json] | None:
    """None for CHANGES and for a command that spells out its own cursor."""
    parameters: dict[str, Any] = given | {"next_cursor": cursor}
    if command.text.endswith("CURSOR :next_cursor"):
        return command, parameters
    with suppress(KipError):
        return parse(f"{command.text} CURSOR :next_cursor"), parameters
    return None
