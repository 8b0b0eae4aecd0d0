"""Plans, and the decorator that makes one a blocking or an awaited method."""

from collections.abc import Callable, Coroutine, Generator
from functools import update_wrapper, wraps
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar, overload

import httpx

if TYPE_CHECKING:
    from koinii.remote.link import Link

_Result = TypeVar("_Result")
_Parameters = ParamSpec("_Parameters")

Plan: TypeAlias = Generator[httpx.Request | float, Any, _Result]
"""It yields a request, and is sent the response or the failure; or it yields seconds to sleep."""


class Blocking:
    """For type checkers: `RemoteKnowledgeBase[Blocking]`, whose methods return results."""


class Awaited:
    """For type checkers: `RemoteKnowledgeBase[Awaited]`, whose methods return coroutines."""


Mode = TypeVar("Mode", bound=Blocking | Awaited)


class Remote(Generic[Mode]):
    _link: "Link"


class planned(Generic[_Parameters, _Result]):
    def __init__(self, plan: Callable[Concatenate[Any, _Parameters], Plan[_Result]]) -> None:
        self._plan = plan
        update_wrapper(self, plan)  # type: ignore[arg-type]

    @overload
    def __get__(self, of: Remote[Blocking], _: Any = None) -> Callable[_Parameters, _Result]: ...

    @overload
    def __get__(
        self, of: Remote[Awaited], _: Any = None
    ) -> Callable[_Parameters, Coroutine[Any, Any, _Result]]: ...

    def __get__(self, of: Any, _: Any = None) -> Any:
        if of is None:
            return self._plan

        @wraps(self._plan.__get__(of))
        def method(*arguments: Any, **options: Any) -> Any:
            return of._link.carry_out(self._plan(of, *arguments, **options))

        return method
