"""Finding the strategy that a scenario names.

A class is made once for each agent, with the scenario's options. A function is called on each
turn with the situation and those options.
"""

import inspect
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from contexts.errors import KoiniiError, excerpt
from koinii.simulation.situation import Strategy

BUILT_IN = {
    "expert": "koinii.simulation.strategies.reasoners:Expert",
    "reviser": "koinii.simulation.strategies.reasoners:Reviser",
    "sceptic": "koinii.simulation.strategies.reasoners:Sceptic",
    "arbiter": "koinii.simulation.strategies.reasoners:Arbiter",
    "conformist": "koinii.simulation.strategies.followers:Conformist",
    "voter": "koinii.simulation.strategies.followers:Voter",
    "zealot": "koinii.simulation.strategies.partisans:Zealot",
    "liar": "koinii.simulation.strategies.partisans:Liar",
    "llm": "koinii.simulation.strategies.llm:LanguageModel",
}

LOADERS = {
    "clojure": "koinii.clojure.strategies:load",
    "python": "koinii.simulation.strategies.python_code:load",
}
"""By language, the `load(reference, folder)` that gives the function or class which
`strategy = "LANGUAGE:REFERENCE"` names. `folder` holds the scenario file."""


def names_code(strategy: object) -> bool:
    return isinstance(strategy, str) and strategy.partition(":")[0] in LOADERS


def find(strategy: str | Callable[..., Any], folder: Path) -> Callable[..., Any]:
    if not isinstance(strategy, str):
        return strategy
    if names_code(strategy):
        language, _, reference = strategy.partition(":")
        found = resolve_name(LOADERS[language])(reference, folder)
    elif strategy in BUILT_IN:
        found = resolve_name(BUILT_IN[strategy])
    else:
        alike = get_close_matches(strategy.lower(), BUILT_IN, 1)
        raise KoiniiError(
            "bad-scenario",
            f"There is no strategy {excerpt(strategy)!r}; "
            + (f"did you mean {alike[0]}?" if alike else f"choose from {', '.join(BUILT_IN)}.")
            + ' Code of your own is named as "python:file.py:function".',
        )
    return cast(Callable[..., Any], found)


def make(definition: Callable[..., Any], options: Mapping[str, Any]) -> Strategy:
    """One agent's strategy."""
    if inspect.isclass(definition):
        return cast(Strategy, definition(**options))
    if not options:
        return definition
    inspect.signature(definition).bind(None, **options)
    return partial(definition, **options)
