"""Labels, by which an operation in a batch or transcript names an earlier one's handle."""

import re
from collections.abc import MutableMapping
from typing import Any

from contexts.errors import KoiniiError, excerpt
from contexts.leaves import STRING
from contexts.limits import MAX_NAME_LENGTH
from koinii.operations.caller import Caller
from koinii.operations.operation import Operation
from koinii.operations.results.result import Json
from koinii.operations.table import split

_LABELLED = {"as": "handle", "rebuttal_as": "rebuttal"}
_STRING_OR_LABEL = re.compile(
    rf'{STRING}|\([\s,]*sentexHandle[\s,]+(?P<label>[^\s,()\[\]{{}}"?][^\s,()\[\]{{}}"]*)[\s,]*\)'
)


def labels_in(body: object) -> list[str]:
    """The labels that an operation, not yet checked, gives to its results."""
    given = map(body.get, _LABELLED) if isinstance(body, dict) else ()
    return [label for label in given if isinstance(label, str)]


class Script:
    """Runs operations in turn, keeping their labels. The transaction is its user's to open."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self.labels: MutableMapping[str, int] = {}

    def run(self, body: object) -> Json:
        return self.run_fields(*split(body))

    def run_fields(self, operation: Operation, arguments: dict[str, Any]) -> Json:
        if "operations" in operation.arguments:
            raise KoiniiError(
                "bad-input", f"A {operation.name} cannot be nested; list its operations here."
            )
        named = [(field, arguments.pop(field)) for field in _LABELLED if field in arguments]
        for name, value in arguments.items():
            argument = operation.arguments.get(name)
            if argument and argument.field.holds and type(value) is not int:
                arguments[name] = self._resolved(value, argument.field.holds, arguments)
        result = operation.run(self._caller, arguments)
        for field, label in named:
            if _LABELLED[field] not in result:
                raise KoiniiError(
                    "bad-label", f'{operation.name} gives no {_LABELLED[field]}; drop "{field}".'
                )
            self._remember(label, result[_LABELLED[field]])
        return result

    def _remember(self, label: object, handle: int | None) -> None:
        if not isinstance(label, str) or not 0 < len(label) <= MAX_NAME_LENGTH:
            raise KoiniiError(
                "bad-label",
                f"{excerpt(repr(label))} is no label; give 1 to {MAX_NAME_LENGTH} characters.",
            )
        if handle is not None and self.labels.setdefault(label, handle) != handle:
            raise KoiniiError(
                "bad-label", f"The label {label!r} already names another move; choose a new one."
            )

    def _resolved(self, value: Any, holds: str, arguments: dict[str, Any]) -> Any:
        if isinstance(value, list) and holds == "handles":
            return [self._handle(item) if isinstance(item, str) else item for item in value]
        if not isinstance(value, str) or (holds == "content" and not arguments.get("term")):
            return value
        if holds == "handles" or (holds == "handle or sentence" and "(" not in value):
            return self._handle(value)
        return _STRING_OR_LABEL.sub(self._numbered, value) if "sentexHandle" in value else value

    def _numbered(self, found: re.Match[str]) -> str:
        label = found["label"]
        if label is None or (label.isdigit() and label not in self.labels):
            return found[0]
        return f"(sentexHandle {self._handle(label)})"

    def _handle(self, label: str) -> int:
        if label not in self.labels:
            raise KoiniiError(
                "unknown-label",
                f'Nothing earlier has "as": "{excerpt(label)}"; label that move first, or give its '
                "handle as a number.",
            )
        return self.labels[label]
