"""An operation is a typed function. Its model, schema and subcommand come from its signature."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args

from contexts.errors import KoiniiError, excerpt
from koinii.operations.caller import READ, Caller
from koinii.operations.fields import Field
from koinii.operations.results.result import Json, Result

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

REQUIRED: Any = inspect.Parameter.empty
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Argument(NamedTuple):
    name: str
    type: Any
    default: Any
    field: Field


@dataclass(frozen=True, repr=False, eq=False)
class Operation:
    name: str
    function: Callable[..., Any]
    """Takes the caller and the fields that were given, and returns what the Python API does."""
    permission: str
    writes: bool
    returns: Result
    positional: tuple[str, ...]
    """The fields that the command line takes by position. One that ends in ? may be left out."""
    resumable: bool
    """Whether a later page costs no more than the first, so that a long listing can stream."""
    in_snapshot: bool
    """Whether it runs in one snapshot, as a read does unless it may try a write and undo it."""

    def __repr__(self) -> str:
        return f"<Operation {self.name}>"

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """The parameters after the caller, with the members of any `**group: Unpack[…]`."""
        found = {}
        for parameter in list(inspect.signature(self.function).parameters.values())[1:]:
            if parameter.kind is parameter.VAR_KEYWORD:
                members, default = get_args(parameter.annotation)[0].__annotations__, None
            else:
                members, default = {parameter.name: parameter.annotation}, parameter.default
            for name, annotation in members.items():
                kind, described = get_args(annotation)
                found[name] = Argument(name, kind, default, described)
        return found

    @cached_property
    def model(self) -> type["BaseModel"]:
        """Built on first use, since pydantic takes longer to start than a move takes."""
        import pydantic

        fields: dict[str, Any] = {
            name: (
                kind,
                pydantic.Field(... if default is REQUIRED else default, description=about.text),
            )
            for name, kind, default, about in self.arguments.values()
        }
        return pydantic.create_model(
            self.name.title().replace("_", ""),
            __config__=pydantic.ConfigDict(extra="forbid", strict=True),
            __doc__=self.description,
            **fields,
        )

    def run(self, caller: Caller, arguments: dict[str, Any]) -> Json:
        """For fields from outside: check them, perform the operation and encode its result."""
        self.check(arguments)
        return self.run_checked(caller, arguments)

    def run_checked(self, caller: Caller, arguments: dict[str, Any]) -> Json:
        if self.in_snapshot:
            with caller.kb.engine.reading:
                return self.returns.encode(caller, self.perform(caller, arguments))
        return self.returns.encode(caller, self.perform(caller, arguments))

    def check(self, arguments: dict[str, Any]) -> None:
        # Strict, so nothing is coerced and the fields can be passed on as they came.
        try:
            self._validate(arguments)
        except ValueError as error:
            raise self._refusal(error) from None  # type: ignore[arg-type]

    def perform(self, caller: Caller, arguments: dict[str, Any]) -> Any:
        """For fields known to have the right types. The result is not yet encoded."""
        caller.permit(self.permission, self.name)
        for name, convert in self._conversions:
            if name in arguments:
                arguments = arguments | {name: convert(arguments[name])}
        return self.function(caller, **arguments)

    @cached_property
    def _validate(self) -> Callable[[Any], object]:
        return self.model.__pydantic_validator__.validate_python

    @cached_property
    def _conversions(self) -> list[tuple[str, Callable[[Any], Any]]]:
        return [(a.name, a.field.convert) for a in self.arguments.values() if a.field.convert]

    def _refusal(self, error: "ValidationError") -> KoiniiError:
        # A misspelt field is also a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        name = str(fault["loc"][0]) if fault["loc"] else ""
        if name not in self.arguments:
            known = ", ".join(self.arguments) or "none"
            message = f"{self.name} has no field {excerpt(name)!r}; it takes {known}."
        elif fault["type"] == "missing":
            message = f"{self.name} needs {name}. {self.arguments[name].field.text}"
        else:
            message = (
                f"{self.name} cannot take {excerpt(repr(fault['input']))} as {name}: "
                f"{fault['msg'][0].lower()}{fault['msg'][1:]}. {self.arguments[name].field.text}"
            )
        return KoiniiError("bad-input", message)


@dataclass
class Family:
    """Operations that are listed together. `@family.operation(…)` adds one."""

    title: str
    permission: str = READ
    plain_reads: bool = False
    """Whether those that need only the permission to read never open a transaction."""
    operations: list[Operation] = field(default_factory=list)

    def operation(
        self,
        returns: Result,
        positional: str = "",
        *,
        permission: str | None = None,
        writes: bool | None = None,
        resumable: bool = False,
    ) -> Callable[[_Function], _Function]:
        """By default it has the family's permission, and writes unless that is `read`."""
        needed = permission or self.permission

        def add(function: _Function) -> _Function:
            self.operations.append(
                Operation(
                    name=function.__name__.removesuffix("_"),
                    function=function,
                    permission=needed,
                    writes=needed != READ if writes is None else writes,
                    returns=returns,
                    positional=tuple(positional.split()),
                    resumable=resumable,
                    in_snapshot=self.plain_reads and needed == READ,
                )
            )
            return function

        return add
