"""Compile a `value_schema` (JSON Schema 2020-12) into closures, so that writes interpret nothing.

A keyword that is not implemented is refused when the package is read: the specification forbids
ignoring a contract.
"""

import operator
import re
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from kip_bridge.errors import KipError
from kip_bridge.schema.values import Json, brief, check_timestamp, comparable, violation

# Takes a value and the name to call it by; raises KipError.
Check = Callable[[Any, str], object]

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "null": (type(None),),
    "array": (list,),
    "object": (dict,),
}
_NUMBER = _PYTHON_TYPES["number"]
_NUMBER_BOUNDS = {
    "minimum": (operator.ge, "at least"),
    "maximum": (operator.le, "at most"),
    "exclusiveMinimum": (operator.gt, "above"),
    "exclusiveMaximum": (operator.lt, "below"),
}
_SIZE_BOUNDS = {
    "minLength": (str, operator.ge, "at least {} characters"),
    "maxLength": (str, operator.le, "at most {} characters"),
    "minItems": (list, operator.ge, "at least {} items"),
    "maxItems": (list, operator.le, "at most {} items"),
    "minProperties": (dict, operator.ge, "at least {} members"),
    "maxProperties": (dict, operator.le, "at most {} members"),
}
# Annotations, and keywords that another keyword reads.
_PASSIVE = {
    "$schema", "$id", "$comment", "$defs", "title", "description", "default", "examples",
    "deprecated", "readOnly", "writeOnly", "contentMediaType", "contentEncoding",
    "then", "else", "minContains", "maxContains",
}  # fmt: skip
_FORMATS = {
    "uri": (r"[A-Za-z][A-Za-z0-9+.-]*:[^\s<>\"]*", "be an absolute URI"),
    "digest": (r"sha256:[0-9a-f]{64}", "be sha256: and 64 lower-case hex digits"),
}
_TIMESTAMP_FORMATS = ("timestamp", "date-time")


def accept(value: Any, where: str) -> None:
    """The check that passes everything."""


def passes(check: Check, value: Any) -> bool:
    try:
        check(value, "")
    except KipError:
        return False
    return True


def all_of(checks: list[Check]) -> Check:
    checks = [check for check in checks if check is not accept]
    if len(checks) <= 1:
        return checks[0] if checks else accept

    def check_all(value: Any, where: str) -> None:
        for check in checks:
            check(value, where)

    return check_all


def _rule(types: tuple[type, ...] | None, holds: Callable[[Any], object], demand: str) -> Check:
    """A check of the values of `types` (None: every value)."""

    def check(value: Any, where: str) -> None:
        if (types is None or type(value) in types) and not holds(value):
            raise violation(f"{where} must {demand}; it is {brief(value)}")

    return check


class Compiler:
    """Compiles one schema. `#/...` is looked up in that schema, then in its package."""

    def __init__(self, root: Any, package: Json, where: str) -> None:
        self._documents = (root, package)
        self._where = where
        self._references: dict[str, Check] = {}
        self._entered: str | None = None
        self._same_value: dict[str, set[str]] = {}  # Which $ref applies which.

    def compile(self, schema: Any) -> Check:
        if isinstance(schema, bool):
            return accept if schema else _rule(None, lambda _: False, "be absent")
        if not isinstance(schema, dict):
            raise violation(f"{self._where}: a schema must be an object, not {brief(schema)}")
        # `type` goes first, for the most helpful message.
        keywords = sorted((key for key in schema if key not in _PASSIVE), key=lambda k: k != "type")
        return all_of([self._keyword(keyword, schema) for keyword in keywords])

    def _member(self, schema: Any) -> Check:
        """Compile the schema of a part of the value, where a `$ref` may safely recur."""
        entered, self._entered = self._entered, None
        check = self.compile(schema)
        self._entered = entered
        return check

    def _keyword(self, keyword: str, schema: Json) -> Check:
        argument = schema[keyword]
        if keyword not in _KEYWORDS:
            raise KipError(
                "UnsupportedCapability",
                f"{self._where}: the schema keyword {brief(keyword)} is not supported; remove it",
            )
        expected, build = _KEYWORDS[keyword]
        if expected and type(argument) not in expected:
            raise violation(f"{self._where}: {keyword} cannot be {brief(argument)}")
        return build(self, keyword, argument, schema)

    def _regex(self, pattern: str) -> Any:
        # RE2 takes linear time, whatever the pattern and the value.
        import re2  # type: ignore[import-untyped, unused-ignore]

        options = re2.Options()
        options.log_errors = False
        try:
            return re2.compile(pattern, options)
        except re2.error:
            raise violation(f"{self._where}: {brief(pattern)} is not in RE2 syntax") from None

    def _names(self, keyword: str, names: Any) -> list[str]:
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise violation(f"{self._where}: {keyword} must list strings, not {brief(names)}")
        return names

    def _type(self, keyword: str, names: Any, schema: Json) -> Check:
        names = self._names(keyword, [names] if isinstance(names, str) else names)
        if not names or not set(names) <= _PYTHON_TYPES.keys():
            known = ", ".join(_PYTHON_TYPES)
            raise violation(f"{self._where}: type {brief(names)} is unknown; use {known}")
        types = {python for name in names for python in _PYTHON_TYPES[name]}
        whole = "integer" in names

        def check(value: Any, where: str) -> None:
            if type(value) in types or (whole and type(value) is float and value.is_integer()):
                return
            raise violation(f"{where} must be of type {' or '.join(names)}; it is {brief(value)}")

        return check

    def _enum(self, keyword: str, argument: Any, schema: Json) -> Check:
        options = [argument] if keyword == "const" else argument
        allowed = set(map(comparable, options))
        demand = "be one of " + ", ".join(map(brief, options))
        return _rule(None, lambda value: comparable(value) in allowed, demand)

    def _number_bound(self, keyword: str, bound: float, schema: Json) -> Check:
        compare, words = _NUMBER_BOUNDS[keyword]
        return _rule(_NUMBER, lambda value: compare(value, bound), f"be {words} {bound}")

    def _size_bound(self, keyword: str, bound: int, schema: Json) -> Check:
        sized, compare, words = _SIZE_BOUNDS[keyword]
        demand = "have " + words.format(bound)
        return _rule((sized,), lambda value: compare(len(value), bound), demand)

    def _multiple(self, keyword: str, step: float, schema: Json) -> Check:
        from fractions import Fraction

        if step <= 0:
            raise violation(f"{self._where}: multipleOf must be above 0")
        unit = Fraction(str(step))
        return _rule(_NUMBER, lambda v: Fraction(str(v)) % unit == 0, f"be a multiple of {step}")

    def _pattern(self, keyword: str, pattern: str, schema: Json) -> Check:
        return _rule((str,), self._regex(pattern).search, f"match {pattern}")

    def _format(self, keyword: str, name: str, schema: Json) -> Check:
        if name in _TIMESTAMP_FORMATS:
            return lambda value, where: isinstance(value, str) and check_timestamp(value, where)
        formats = self._documents[1].get("definitions", {}).get("formats")
        if isinstance(formats, dict) and name in formats:
            return self._reference(keyword, f"#/definitions/formats/{name}", schema)
        if name in _FORMATS:
            pattern, demand = _FORMATS[name]
            return _rule((str,), re.compile(pattern).fullmatch, demand)
        return accept  # In JSON Schema a format that nothing defines is an annotation.

    def _unique(self, keyword: str, unique: bool, schema: Json) -> Check:
        def distinct(items: list[Any]) -> bool:
            return len(set(map(comparable, items))) == len(items)

        return _rule((list,), distinct, "repeat no item") if unique else accept

    def _items(self, keyword: str, argument: Any, schema: Json) -> Check:
        item_check = self._member(argument)
        prefix = schema.get("prefixItems")
        start = len(prefix) if isinstance(prefix, list) else 0

        def check(value: Any, where: str) -> None:
            if type(value) is list:
                for index in range(start, len(value)):
                    item_check(value[index], f"{where}[{index}]")

        return check

    def _prefix_items(self, keyword: str, schemas: list[Any], schema: Json) -> Check:
        checks = [self._member(item) for item in schemas]

        def check(value: Any, where: str) -> None:
            if type(value) is list:
                for index, (item_check, item) in enumerate(zip(checks, value, strict=False)):
                    item_check(item, f"{where}[{index}]")

        return check

    def _contains(self, keyword: str, argument: Any, schema: Json) -> Check:
        wanted = self._member(argument)
        least, most = schema.get("minContains", 1), schema.get("maxContains", float("inf"))
        if type(least) not in _NUMBER or type(most) not in _NUMBER:
            raise violation(f"{self._where}: minContains and maxContains must be numbers")
        return _rule(
            (list,),
            lambda items: least <= sum(passes(wanted, item) for item in items) <= most,
            f"hold from {least} to {most} items like {brief(argument)}",
        )

    def _required(self, keyword: str, names: Any, schema: Json) -> Check:
        required = self._names(keyword, names)

        def check(value: Any, where: str) -> None:
            if type(value) is dict and (missing := [n for n in required if n not in value]):
                raise violation(f"{where} lacks the required {', '.join(missing)}")

        return check

    def _dependent(self, keyword: str, dependents: Json, schema: Json) -> Check:
        checks = {
            name: self._required(keyword, needs, schema)
            if keyword == "dependentRequired"
            else self.compile(needs)
            for name, needs in dependents.items()
        }

        def check(value: Any, where: str) -> None:
            for name, dependent_check in checks.items():
                if type(value) is dict and name in value:
                    dependent_check(value, where)

        return check

    def _members(self, applies: Callable[[str], object], schema: Any) -> Check:
        member_check = self._member(schema)

        def check(value: Any, where: str) -> None:
            if type(value) is dict:
                for name, member in value.items():
                    if applies(name):
                        member_check(member, f"{where}.{name}")

        return check

    def _properties(self, keyword: str, properties: Json, schema: Json) -> Check:
        checks = {name: self._member(member) for name, member in properties.items()}

        def check(value: Any, where: str) -> None:
            if type(value) is dict:
                for name, member in value.items():
                    if name in checks:
                        checks[name](member, f"{where}.{name}")

        return check

    def _pattern_properties(self, keyword: str, patterns: Json, schema: Json) -> Check:
        return all_of(
            [self._members(self._regex(p).search, member) for p, member in patterns.items()]
        )

    def _additional(self, keyword: str, argument: Any, schema: Json) -> Check:
        named, by_pattern = schema.get("properties", {}), schema.get("patternProperties", {})
        if not isinstance(named, dict) or not isinstance(by_pattern, dict):
            raise violation(f"{self._where}: properties and patternProperties must be objects")
        patterns = [self._regex(pattern) for pattern in by_pattern]
        return self._members(
            lambda name: name not in named and not any(p.search(name) for p in patterns), argument
        )

    def _property_names(self, keyword: str, argument: Any, schema: Json) -> Check:
        name_check = self._member(argument)
        return _rule(
            (dict,),
            lambda value: all(passes(name_check, name) for name in value),
            f"have member names like {brief(argument)}",
        )

    def _combination(self, keyword: str, schemas: list[Any], schema: Json) -> Check:
        checks = [self.compile(option) for option in schemas]
        if keyword == "allOf":
            return all_of(checks)
        if keyword == "anyOf":
            demand = f"fit one of {brief(schemas)}"
            return _rule(None, lambda v: any(passes(check, v) for check in checks), demand)
        demand = f"fit exactly one of {brief(schemas)}"
        return _rule(None, lambda v: sum(passes(check, v) for check in checks) == 1, demand)

    def _not(self, keyword: str, argument: Any, schema: Json) -> Check:
        forbidden = self.compile(argument)
        return _rule(None, lambda v: not passes(forbidden, v), f"not fit {brief(argument)}")

    def _if(self, keyword: str, argument: Any, schema: Json) -> Check:
        condition = self.compile(argument)
        then, otherwise = (self.compile(schema.get(branch, True)) for branch in ("then", "else"))
        return lambda value, where: (then if passes(condition, value) else otherwise)(value, where)

    def _reference(self, keyword: str, pointer: str, schema: Json) -> Check:
        references, entered = self._references, self._entered
        if entered is not None:
            self._same_value.setdefault(entered, set()).add(pointer)
        if pointer not in references:
            references[pointer] = accept  # A placeholder, for schemas that recur.
            self._entered = pointer
            references[pointer] = self.compile(self._follow(pointer))
            self._entered = entered
        return lambda value, where: references[pointer](value, where)

    def refuse_loops(self) -> None:
        """A `$ref` that comes back to itself without entering the value would never finish."""
        if not self._same_value:
            return
        try:
            TopologicalSorter(self._same_value).prepare()
        except CycleError as loop:
            raise violation(f"{self._where}: $ref {loop.args[1][0]} is defined by itself") from None

    def _follow(self, pointer: str) -> Any:
        steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")]
        for target in self._documents if steps[0] == "#" else ():
            for step in steps[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            if target is not None:
                return target
        raise KipError(
            "SchemaPackageUnavailable",
            f"{self._where}: $ref {brief(pointer)} is not in the package; put it under $defs",
        )


# Keyword: the types that its argument may have (none: any), and its builder.
_KEYWORDS: dict[str, tuple[tuple[type, ...], Callable[[Compiler, str, Any, Json], Check]]] = {
    "type": ((str, list), Compiler._type),
    "enum": ((list,), Compiler._enum),
    "const": ((), Compiler._enum),
    **dict.fromkeys(_NUMBER_BOUNDS, (_NUMBER, Compiler._number_bound)),
    **dict.fromkeys(_SIZE_BOUNDS, ((int,), Compiler._size_bound)),
    "multipleOf": (_NUMBER, Compiler._multiple),
    "pattern": ((str,), Compiler._pattern),
    "format": ((str,), Compiler._format),
    "uniqueItems": ((bool,), Compiler._unique),
    "items": ((), Compiler._items),
    "prefixItems": ((list,), Compiler._prefix_items),
    "contains": ((), Compiler._contains),
    "required": ((list,), Compiler._required),
    "dependentRequired": ((dict,), Compiler._dependent),
    "dependentSchemas": ((dict,), Compiler._dependent),
    "properties": ((dict,), Compiler._properties),
    "patternProperties": ((dict,), Compiler._pattern_properties),
    "additionalProperties": ((), Compiler._additional),
    "propertyNames": ((), Compiler._property_names),
    **dict.fromkeys(("allOf", "anyOf", "oneOf"), ((list,), Compiler._combination)),
    "not": ((), Compiler._not),
    "if": ((), Compiler._if),
    "$ref": ((str,), Compiler._reference),
}


def compile_schema(schema: Any, package: Json, where: str) -> Check:
    compiler = Compiler(schema, package, where)
    try:
        check = compiler.compile(schema)
    except RecursionError:
        raise KipError("ResourceExhausted", f"{where}: too long a chain of $ref") from None
    compiler.refuse_loops()
    return check
