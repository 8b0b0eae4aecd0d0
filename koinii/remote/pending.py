"""What a write returns inside a remote transaction, before the server has heard of it."""

import uuid
from collections.abc import Callable
from typing import Any

from contexts.errors import KoiniiError
from koinii.operations.results.result import Json

_UNKNOWN: Any = object()


class Pending:
    """A move's may be the target of a later move in the block. Afterwards, each stands for its
    result: a handle compares, hashes and prints as its integer. `value` is the result itself."""

    def __init__(self, body: Json, decode: Callable[[Json], Any]) -> None:
        self._body, self._decode = body, decode
        self._value = _UNKNOWN

    def settle(self, result: Json) -> None:
        self._value = self._decode(result)

    def reference(self) -> Any:
        """How another operation names it."""
        if self._value is _UNKNOWN:
            return self._body.setdefault("as", uuid.uuid4().hex)
        return self._value

    @property
    def value(self) -> Any:
        if self._value is _UNKNOWN:
            raise KoiniiError(
                "in-transaction",
                "A remote write has a result only once its transaction has committed; until "
                "then it can only be another move's target.",
            )
        return self._value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.value, name)

    def __getitem__(self, key: Any) -> Any:
        return self.value[key]

    def __index__(self) -> int:
        return int(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __eq__(self, other: object) -> bool:
        return bool(self.value == other)

    def __lt__(self, other: Any) -> bool:
        return bool(self.value < other)

    def __gt__(self, other: Any) -> bool:
        return bool(self.value > other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return "<Pending>" if self._value is _UNKNOWN else repr(self._value)
