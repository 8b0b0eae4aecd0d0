"""A scenario: its parameters filled in, and all of it checked before anything is written."""

import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from contexts import names
from contexts.errors import KoiniiError, excerpt
from contexts.identity import THE_MAJORITY, agent_key, agent_name
from contexts.rules import unwrap_rule
from contexts.sentences import Literal, negate
from contexts.terms import List
from koinii.simulation import strategies
from koinii.simulation.board import is_denial
from koinii.simulation.limits import MAX_AGENTS, MAX_FILE_BYTES
from koinii.simulation.settings import Group, Known, Settings, explain
from koinii.simulation.situation import Briefing, open_mind, sentence_of
from koinii.vocabulary import OP_OF

_BUILT_IN = resources.files(__package__) / "scenarios"
_OWN_CODES = ("too-large", "not-allowed", "missing-extra", "model-unavailable")
_ALWAYS_PARAMETERS = ("rounds", "order")


class Origin(NamedTuple):
    """Where a scenario came from, and what its user lets it do."""

    label: str = "The scenario"
    folder: Path = Path()
    allow_code: bool = True
    allow_llm: bool = True
    strategies: Mapping[str, Callable[..., Any]] = {}


class Role(NamedTuple):
    group: Group
    definition: Callable[..., Any]
    briefing: Briefing


class Scenario:
    """`Scenario(name="duel", agents=[{"name": "Ann", "strategy": "expert"}, …])`.

    It takes the keys of a scenario file. A strategy may also be a function or a class, and the
    network a networkx graph.
    """

    def __init__(self, origin: Origin | None = None, /, **data: Any) -> None:
        self._origin = origin or Origin()
        self._data = data
        with self._blaming(""):
            self.parameters = _declared(data)
            filled = {k: _fill(v, self.parameters) for k, v in data.items() if k != "parameters"}
            try:
                self.settings = settings = Settings.model_validate(filled)
            except ValidationError as error:
                raise _bad(explain(error, filled)) from None
            self.names = _agent_names(settings)
            self.issues = _issues(settings)
            self._check_references()
        with self._blaming("wording: "):
            self._wording = {sentence_of(k).text: words for k, words in settings.wording.items()}
        with self._blaming("background: "):
            open_mind(self._briefing([], [])).close()
        self._definitions: dict[object, Callable[..., Any]] = {}
        self.roles = [self._role(group) for group in settings.agents]

    def __repr__(self) -> str:
        return f"<Scenario {self.name} with {len(self.names)} agents>"

    def __reduce__(self) -> tuple[Any, ...]:
        # What was loaded from a file of code cannot be pickled, but can be loaded again.
        return _rebuild, (self._origin, self._data)

    @property
    def name(self) -> str:
        return self.settings.name

    def with_parameters(self, /, **values: Any) -> "Scenario":
        """A copy with other values for its parameters, or for `rounds` or `order`."""
        if not values:
            return self
        data = {**self._data, "parameters": dict(self.parameters)}
        for name, value in values.items():
            if name in self.parameters:
                data["parameters"][name] = value
            elif name in _ALWAYS_PARAMETERS:
                data[name] = value
            else:
                known = ", ".join(dict.fromkeys([*self.parameters, *_ALWAYS_PARAMETERS]))
                raise _bad(f"{self.name} has no parameter {excerpt(name)}; it has {known}.")
        return Scenario(self._origin, **data)

    @contextmanager
    def _blaming(self, place: str) -> Iterator[None]:
        try:
            yield
        except KoiniiError as error:
            code = error.code if error.code in _OWN_CODES else "bad-scenario"
            raise KoiniiError(code, f"{self._origin.label}: {place}{error.message}") from None
        except RecursionError:
            raise _bad(f"{self._origin.label} nests too deep; flatten it.") from None

    def _check_references(self) -> None:
        known = {*self.names, *(group.name for group in self.settings.agents)}
        for group in self.settings.agents:
            for name in group.hears or ():
                if name not in known:
                    raise _bad(f"{group.name} hears {excerpt(name)}, who is not among the agents.")
        adjudication = self.settings.adjudication
        if adjudication.by == "arbiter" and adjudication.arbiter not in self.names:
            raise _bad("adjudication.arbiter must be the name of one of the agents.")
        for known_by_all in self.settings.background:
            predicate = Literal(known_by_all.sentence).predicate
            if predicate in (*OP_OF, names.GENL_CX) or known_by_all.sentence.handles:
                raise _bad("background holds facts and rules, not moves, handles or genlCx.")

    def _role(self, group: Group) -> Role:
        with self._blaming(f"agents[{group.name}]: "):
            role = Role(
                group, self._find(group.strategy), self._briefing(group.knows, group.claims)
            )
            try:
                strategies.make(role.definition, group.options)
            except ValidationError as error:
                raise _bad(f"options.{explain(error, group.options)}") from None
            except (TypeError, ValueError) as error:
                raise _bad(f"The options do not fit the strategy: {error}") from None
            if group.knows or group.claims:
                _rehearse(role)
        return role

    def _find(self, strategy: str | Callable[..., Any]) -> Callable[..., Any]:
        origin = self._origin
        if not isinstance(strategy, str):
            return strategy
        if strategy in origin.strategies:
            return origin.strategies[strategy]
        if strategies.names_code(strategy) and not origin.allow_code:
            raise KoiniiError(
                "not-allowed",
                f"{excerpt(strategy)} runs code. If you trust it, add --allow-code, or "
                "allow_code=True.",
            )
        if strategy == "llm" and not origin.allow_llm:
            raise KoiniiError(
                "not-allowed",
                "llm calls a model with your API keys. To let it, add --allow-llm, or "
                "allow_llm=True.",
            )
        if strategy not in self._definitions:
            self._definitions[strategy] = strategies.find(strategy, origin.folder)
        return self._definitions[strategy]

    def _briefing(self, knows: list[Known], claims: list[Known]) -> Briefing:
        background = self.settings.background
        return Briefing(
            self.issues,
            tuple(known.sentence for known in background),
            tuple(known.sentence for known in knows),
            {
                _as_stored(k.sentence): k.because
                for k in (*background, *claims, *knows)
                if k.because
            },
            self._wording,
        )


def _rebuild(origin: Origin, data: dict[str, Any]) -> Scenario:
    return Scenario(origin, **data)


def _bad(message: str) -> KoiniiError:
    return KoiniiError("bad-scenario", message)


def _rehearse(role: Role) -> None:
    """Find what the knowledge base would refuse, while there is still nothing to undo."""
    with open_mind(role.briefing) as mind:
        agent = mind.channel("CxRehearsal").join("Understudy")
        for known in role.group.claims:
            agent.claim(known.sentence)


def _as_stored(sentence: List) -> str:
    literal = Literal(sentence)
    if literal.predicate in (names.DEFAULT_RULE, names.EXCEPT_WHEN):
        return unwrap_rule(literal)[1].text
    return sentence.text


def _declared(data: Mapping[str, Any]) -> dict[str, Any]:
    parameters = data.get("parameters", {})
    if not isinstance(parameters, Mapping):
        raise _bad("parameters is a table of names and their default values.")
    return dict(parameters)


def _fill(value: Any, parameters: Mapping[str, Any]) -> Any:
    """`value` with each string of the form "$name" replaced by that parameter."""
    if isinstance(value, dict):
        return {key: _fill(item, parameters) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, parameters) for item in value]
    if isinstance(value, str) and value[:1] == "$" and value[1:].isidentifier():
        if value[1:] not in parameters:
            raise _bad(f"{excerpt(value)} has no value; give it one under [parameters].")
        return parameters[value[1:]]
    return value


def _agent_names(settings: Settings) -> list[str]:
    total = sum(1 if group.count is None else group.count for group in settings.agents)
    if total > MAX_AGENTS:
        raise KoiniiError("too-large", f"There may be at most {MAX_AGENTS:,} agents; use fewer.")
    if not total:
        raise _bad("There are no agents; add one under [[agents]].")
    by_key: dict[str, str] = {}
    for name in (name for group in settings.agents for name in group.names):
        key = agent_key(agent_name(name))
        if key in by_key or name == THE_MAJORITY.name:
            raise _bad(f"The name {name} is taken; give each agent its own.")
        by_key[key] = name
    return list(by_key.values())


def _issues(settings: Settings) -> tuple[List, ...]:
    truth = set(settings.truth)
    for sentence in settings.truth:
        if negate(sentence) in truth:
            raise _bad(f"truth has both {excerpt(sentence)} and its negation; keep one.")
    stated = settings.issues
    if stated is None:
        opening = [known.sentence for group in settings.agents for known in group.claims]
        stated = sorted(map(_unsigned, [*settings.truth, *opening]), key=str)
    return tuple(dict.fromkeys(map(_unsigned, stated)))


def _unsigned(sentence: List) -> List:
    return negate(sentence) if is_denial(sentence) else sentence


def built_in() -> list[str]:
    """The names of the scenarios that come with Koinii."""
    files = (file.name for file in _BUILT_IN.iterdir())
    return sorted(name.removesuffix(".toml") for name in files if name.endswith(".toml"))


def source_of(scenario: str | os.PathLike[str]) -> str:
    """The TOML of a built-in scenario or a file."""
    if scenario in built_in():
        return (_BUILT_IN / f"{scenario}.toml").read_text(encoding="utf-8")
    path = Path(scenario).expanduser()
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise KoiniiError(
                "too-large", f"{path} is over {MAX_FILE_BYTES:,} bytes; use count for like agents."
            )
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _bad(f"{path} is not UTF-8, which TOML requires; save it as UTF-8.") from None
    except OSError as error:
        raise KoiniiError(
            "not-found",
            f"Cannot read {path}: {error.strerror}. Give a TOML file, or one of "
            f"{', '.join(built_in())}.",
        ) from None


def load(
    scenario: str | os.PathLike[str] | Scenario,
    *,
    strategies: Mapping[str, Callable[..., Any]] | None = None,
    allow_code: bool = False,
    allow_llm: bool = False,
) -> Scenario:
    """A built-in scenario by its name, or a TOML file.

    The file may name the keys of `strategies`. It can run no other code, and call no model,
    unless that is allowed here.
    """
    if isinstance(scenario, Scenario):
        return scenario
    try:
        data = tomllib.loads(source_of(scenario))
    except (ValueError, RecursionError) as error:
        raise _bad(f"{scenario} is not valid TOML: {excerpt(error, 200)}.") from None
    path = Path(scenario).expanduser()
    origin = Origin(str(scenario), path.absolute().parent, allow_code, allow_llm, strategies or {})
    return Scenario(origin, **{"name": path.stem, **data})
