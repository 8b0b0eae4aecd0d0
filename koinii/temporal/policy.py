"""The policy: every number and rule behind a weight, a conflict candidate or a flag."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping
from decimal import Decimal, InvalidOperation
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from koinii.temporal.validation import refusal

Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
Strength = Annotated[float, Field(ge=0, le=1000, strict=True)]
Duration = Annotated[float, Field(gt=0, le=1e9, strict=True)]
_DAY = 86_400_000_000


class WeightParts(NamedTuple):
    source_quality: float
    """The trust in the assertion's own source."""
    independent_corroboration: float
    """The summed trust of the other sources that back the value, each counted once."""
    evidence: int
    """How many independent sources have given grounds for it."""
    contradiction: float
    """The summed trust of the sources that deny the value, or back only its rivals."""
    decay: float
    """From 1, when just recorded, toward 0."""


def _json_key(value: Any) -> Hashable:
    """JSON's equality, in which 1 is 1.0 but is not true."""
    if isinstance(value, list):
        return list, *map(_json_key, value)
    if isinstance(value, dict):
        return dict, frozenset((key, _json_key(item)) for key, item in value.items())
    return (bool, value) if isinstance(value, bool) else value


def _text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def _words(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # Not \w, which would drop the vowel signs of Indic scripts.
    spaced = re.sub(r"\W", lambda c: " " * _is_punctuation(c[0]) or c[0], _text(value))
    return " ".join(sorted(spaced.split()))


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P"


def _number(value: Any) -> Any:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return value
    return number if number.is_finite() else value


_NAMED: dict[str, Callable[[Any], Any]] = {"text": _text, "words": _words, "number": _number}


def _first_synonym(synonyms: dict[Hashable, Any], value: Any) -> Any:
    return synonyms.get(_json_key(value), value)


def _normaliser(rule: Any) -> Callable[[Any], Any]:
    if callable(rule):
        return rule  # type: ignore[no-any-return]
    if isinstance(rule, str) and rule in _NAMED:
        return _NAMED[rule]
    if not isinstance(rule, list) or not all(isinstance(group, list) for group in rule):
        raise ValueError(f"give {', '.join(_NAMED)}, lists of synonyms, or a function")
    synonyms: dict[Hashable, Any] = {}
    for group in rule:
        for value in group:
            if synonyms.setdefault(_json_key(value), group[0]) is not group[0]:
                raise ValueError(f"{value!r} is in two lists of synonyms; join them")
    return partial(_first_synonym, synonyms)


class Policy(BaseModel):
    """The defaults are heuristics, fitted to no data. Override `weigh` for another formula."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    default_trust: Fraction = 0.5
    source_trust: dict[str, Fraction] = {}
    """Wins over the registry of agents, which wins over `default_trust`."""
    source_groups: dict[str, str] = {}
    """Sources given the same group, such as mirrors of one feed, count as one."""
    half_life_days: Duration | None = 365.0
    corroboration: Strength = 0.5
    evidence: Strength = 0.1
    contradiction: Strength = 0.5
    floor: Fraction = 0.01
    ceiling: Fraction = 0.99
    fast_rise: Fraction = 0.2
    fast_fall: Fraction = 0.2
    window_hours: Duration = 24.0
    lone_weight: Fraction = 0.8
    many_valued: frozenset[str] = frozenset()
    """Attributes whose values are never rivals."""
    equivalence: dict[str, Any] = {}
    """For an attribute: text, words, number, lists of synonyms, or a normalising function."""

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise refusal(error, "bad-policy", "The policy") from None

    @field_validator("equivalence")
    @classmethod
    def _check_equivalence(cls, rules: dict[str, Any]) -> dict[str, Any]:
        for rule in rules.values():
            _normaliser(rule)
        return rules

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.floor > self.ceiling:
            raise ValueError("floor is above ceiling; lower it")
        return self

    def weigh(self, parts: WeightParts) -> float:
        """The weight, before floor and ceiling: support pulls it to 1, opposition to 0."""
        support = (
            self.corroboration * parts.independent_corroboration + self.evidence * parts.evidence
        )
        opposition = self.contradiction * parts.contradiction
        return parts.decay * (parts.source_quality + support) / (1 + support + opposition)

    def bounded(self, weight: float) -> float:
        return min(self.ceiling, max(self.floor, round(weight, 4)))

    def decay_over(self, microseconds: int) -> float:
        if self.half_life_days is None or microseconds <= 0:
            return 1.0
        return float(0.5 ** (microseconds / (self.half_life_days * _DAY)))

    def origin(self, source: str) -> Hashable:
        """Equal for sources that are not independent."""
        group = self.source_groups.get(source)
        return source if group is None else (group,)

    def meaning(self, attribute: str, value: Any) -> Hashable:
        """Equal for values that agree."""
        if attribute in self.equivalence:
            value = self._normalisers[attribute](value)
        return value if type(value) is str else _json_key(value)

    @cached_property
    def _normalisers(self) -> dict[str, Callable[[Any], Any]]:
        return {attribute: _normaliser(rule) for attribute, rule in self.equivalence.items()}


DEFAULT_POLICY = Policy()
PolicyLike = Policy | Mapping[str, Any] | None


def read_policy(given: PolicyLike) -> Policy:
    if given is None:
        return DEFAULT_POLICY
    try:
        return Policy.model_validate(given)
    except ValidationError as error:
        raise refusal(error, "bad-policy", "The policy") from None
