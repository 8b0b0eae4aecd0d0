"""The protocol's input."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from contexts.commits import AsOf
from contexts.errors import KoiniiError, excerpt
from contexts.instants import to_period
from contexts.spans import ALWAYS, Spans
from koinii.temporal.validation import refusal

_TRANSACTION = re.compile(r"tx-([0-9]{1,18})")


class Row(BaseModel):
    """One listed assertion. The protocol allows further keys, so an output row is a valid one."""

    model_config = ConfigDict(strict=True, extra="allow")

    entity: str
    attribute: str
    value: Any
    source: str
    valid_from: str | None = None
    valid_until: str | None = None
    evidence: list[str] | None = None
    """Grounds, each stored as the source's justification."""
    replace: bool | None = None
    """Whether it corrects the source's other values; by default, unless many-valued."""

    @cached_property
    def period(self) -> Spans:
        return to_period(self.valid_from, self.valid_until)


def fold_field(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


FIELD_SPELLINGS = {fold_field(name): name for name in Row.model_fields} | {
    "validto": "valid_until",
    "validtill": "valid_until",
    "validsince": "valid_from",
}


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    operation: Literal[
        "assert", "retract", "corroborate", "query-current", "query-as-of", "query-history"
    ]
    assertions: list[Row]
    as_of: str | None = None

    @property
    def writes(self) -> bool:
        return not self.operation.startswith("query-")

    @property
    def span(self) -> Spans:
        """The period that covers all of the rows' periods."""
        periods = [row.period for row in self.assertions] or [ALWAYS]
        return min(start for start, _ in periods), max(end for _, end in periods)

    @property
    def known_at(self) -> AsOf | None:
        """`as_of`, with a transaction's id turned into its commit number."""
        found = self.as_of and _TRANSACTION.fullmatch(self.as_of)
        return int(found[1]) if found else self.as_of


def read_request(given: Mapping[str, Any] | Request) -> Request:
    try:
        request = Request.model_validate(given)
    except ValidationError as error:
        raise refusal(error, "bad-input", "The request") from None
    if request.as_of is None and request.operation == "query-as-of":
        raise KoiniiError("bad-input", "query-as-of needs as_of: a time, or an id such as tx-42.")
    if request.as_of is not None and request.operation not in ("query-as-of", "query-history"):
        raise KoiniiError(
            "bad-input",
            f"{request.operation} works on the present, so as_of must be null; use query-as-of "
            "to read the past, or valid_from to say when something held.",
        )
    for number, row in enumerate(request.assertions, 1):
        if row.model_extra or row.valid_from is not None or row.valid_until is not None:
            with in_row(number):
                _check_row(row)
    return request


def _check_row(row: Row) -> None:
    to_period(row.valid_from, row.valid_until)
    # Ignoring a misspelt bound would store the claim for all time.
    for key in row.model_extra or ():
        if meant := FIELD_SPELLINGS.get(fold_field(key)):
            raise KoiniiError("bad-input", f"{excerpt(key)!r} is not a field; write {meant}.")


@contextmanager
def in_row(number: int) -> Iterator[None]:
    """Have a refusal name the row, counted from 1, that caused it."""
    try:
        yield
    except KoiniiError as error:
        raise KoiniiError(error.code, f"Row {number}: {error.message}") from None
