"""Compile the definitions of a Schema Package into symbols, refusing malformed ones."""

from collections.abc import Callable
from typing import Any

from kip_bridge.schema.fields import Fields
from kip_bridge.schema.refs import ELEMENT_KINDS
from kip_bridge.schema.symbols import (
    ConceptType,
    Endpoint,
    Facet,
    Predicate,
    StructuralField,
    Symbol,
)
from kip_bridge.schema.value_schema import Check, accept, all_of, compile_schema
from kip_bridge.schema.values import Json, brief, check_timestamp, violation

# Section of `definitions`: the `kind` of its entries.
SECTIONS = {
    "concept_types": "ConceptType",
    "predicates": "PredicateType",
    "facets": "FacetDefinition",
    "structural_fields": "StructuralFieldDefinition",
}
ANY_LITERAL = frozenset({"string", "number", "boolean"})

_TYPE_WORDS = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}
_PREDICATE_FLAGS = ("functional", "open_world", "complete", "boolean_completeness")
_PREDICATE_CHOICES = {
    "temporal_conflict": ("overlapping_valid_time", "none"),
    "functional_by": ("object_type",),
}
# JSON Schema keywords that a field may carry directly, by the field's spelling.
_FIELD_KEYWORDS = {
    "min_length": "minLength", "max_length": "maxLength",
    "min_items": "minItems", "max_items": "maxItems",
    **{name: name for name in (
        "enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "format",
        "pattern", "minLength", "maxLength", "items", "minItems", "maxItems", "uniqueItems",
    )},
}  # fmt: skip


def member(holder: Json, name: str, expected: type, where: str, default: Any = None) -> Any:
    """`holder[name]`, which must be of the `expected` type unless it is absent or null."""
    value = holder.get(name)
    if value is None:
        return default
    if type(value) is not expected:
        wanted = _TYPE_WORDS.get(expected, "a whole number")
        raise violation(f"{where}.{name} must be {wanted}, not {brief(value)}")
    return value


def strings(holder: Json, name: str, where: str) -> list[str]:
    values: list[str] = member(holder, name, list, where, [])
    if not all(isinstance(value, str) for value in values):
        raise violation(f"{where}.{name} must list strings, not {brief(values)}")
    return values


class SymbolCompiler:
    """`qualify` turns a Concept type's name into its ref; `lineage` gives a ref's lineage."""

    def __init__(
        self,
        document: Json,
        package_ref: str,
        qualify: Callable[[str], str],
        lineage: Callable[[str], str],
    ) -> None:
        self._document = document
        self._package_ref = package_ref
        self._qualify = qualify
        self._lineage = lineage

    def compile(self, section: str, name: str, definition: Json) -> Symbol:
        ref = f"{self._package_ref}/{name}"
        identity = (name, ref, self._lineage(ref), self._package_ref, definition)
        if section == "concept_types":
            return ConceptType(*identity, self._attributes(name, definition))
        if section == "predicates":
            return Predicate(*identity, **self._predicate(name, definition))
        if section == "facets":
            return Facet(*identity, **self._facet(name, definition))
        return StructuralField(*identity, **self._structural_field(name, definition))

    def _attributes(self, name: str, definition: Json) -> Fields:
        attributes = member(definition, "attributes", dict, name, definition)
        holder = {"value_schema": definition.get("value_schema"), **attributes}
        return self._fields(name, holder, member(attributes, "open", bool, name, True))

    def _predicate(self, name: str, definition: Json) -> Json:
        subject = self._endpoint(definition, "subject", name)
        target = self._endpoint(definition, "object", name, literals=True)
        options = {
            flag: definition[flag]
            for flag in _PREDICATE_FLAGS
            if member(definition, flag, bool, name) is not None
        }
        for option, choices in _PREDICATE_CHOICES.items():
            if (choice := member(definition, option, str, name)) is not None:
                if choice not in choices:
                    raise violation(f"{name}.{option} must be {' or '.join(choices)}")
                options[option] = choice
        declared = definition.get("object") or {}
        if "timestamp" in self._datatypes(declared, name):
            declared = {**declared, "format": "timestamp"}
        literal = {**declared, "type": sorted(target.literal_types) or ["null"]}
        check_literal = self._value(literal, f"{name}.object")
        return {"subject": subject, "object": target, "check_literal": check_literal, **options}

    def _facet(self, name: str, definition: Json) -> Json:
        attachment = member(definition, "attachment", dict, name, {})
        closed = member(definition, "closed", bool, name, "fields" in definition)
        return {
            "fields": self._fields(name, definition, not closed),
            "applicable_to": self._endpoint(definition, "applicable_to", name),
            "activity_classes": tuple(strings(attachment, "activity_classes", name)),
            "terminal_only": member(attachment, "terminal_only", bool, name, False),
        }

    def _structural_field(self, name: str, definition: Json) -> Json:
        cardinality = member(definition, "cardinality", dict, name, {})
        minimum = member(cardinality, "min", int, f"{name}.cardinality", 0)
        maximum = member(cardinality, "max", int, f"{name}.cardinality")
        if minimum < 0 or (maximum is not None and maximum < minimum):
            raise violation(f"{name}.cardinality needs 0 <= min <= max")
        return {
            "source": self._endpoint(definition, "source", name),
            "target": self._endpoint(definition, "target", name),
            "minimum": minimum,
            "maximum": maximum,
            "ordered": member(definition, "ordered", bool, name, False),
        }

    def _datatypes(self, declared: Json, where: str) -> set[str]:
        names = strings(declared, "literal_types", where) + strings(declared, "datatypes", where)
        return {name.removeprefix("kip:") for name in names}

    def _endpoint(self, definition: Json, end: str, name: str, literals: bool = False) -> Endpoint:
        where = f"{name}.{end}"
        declared = member(definition, end, dict, name, {})
        kinds = {kind.rpartition("/")[2].lower() for kind in strings(declared, "kinds", where)}
        if not kinds <= set(ELEMENT_KINDS):
            raise violation(f"{where}.kinds may name {', '.join(ELEMENT_KINDS).title()} only")
        types = frozenset(map(self._qualify, strings(declared, "concept_types", where)))
        if types:
            kinds.add("concept")
        datatypes = {"string" if t == "timestamp" else t for t in self._datatypes(declared, where)}
        if datatypes and not literals:
            raise violation(f"{where} must be an element; only an object can be a Literal")
        if not datatypes <= ANY_LITERAL | {"null"}:
            raise violation(f"{where} may name the Literal types string, number, boolean and null")
        if not kinds and not datatypes:
            kinds, datatypes = set(ELEMENT_KINDS), set(ANY_LITERAL if literals else ())
        if literals and member(declared, "nullable", bool, where):
            datatypes.add("null")
        return Endpoint(frozenset(kinds), types, frozenset(datatypes))

    def _fields(self, owner: str, holder: Json, is_open: bool) -> Fields:
        declared = member(holder, "fields", dict, owner, {})
        checks, required, immutable = {}, [], []
        for name in declared:
            where = f"{owner}.{name}"
            field = member(declared, name, dict, owner, {})
            checks[name] = self._value(field, where)
            if member(field, "required", bool, where):
                required.append(name)
            if not member(field, "mutable", bool, where, True):
                immutable.append(name)
        sealed = member(holder, "sealed", bool, owner, False)
        whole = self._value_schema(holder, owner)
        fixed = tuple(declared if sealed else immutable)
        return Fields(owner, checks, tuple(required), fixed, is_open, sealed, whole)

    def _value_schema(self, holder: Json, where: str) -> Check:
        schema = holder.get("value_schema")
        return accept if schema is None else compile_schema(schema, self._document, where)

    def _value(self, field: Json, where: str) -> Check:
        schema = {_FIELD_KEYWORDS[key]: field[key] for key in field if key in _FIELD_KEYWORDS}
        if isinstance(schema.get("enum"), str):
            schema["enum"] = self._named_enum(schema["enum"], where)
        one_type = isinstance(field.get("type"), str)
        names = [field["type"]] if one_type else strings(field, "type", where)
        names = [name.removeprefix("kip:") for name in names]
        if names and member(field, "nullable", bool, where):
            names.append("null")
        if "timestamp" in names and "string" not in names:
            schema["format"] = "timestamp"
        names = list(dict.fromkeys("string" if name == "timestamp" else name for name in names))
        if names and "any" not in names:
            schema["type"] = names
        checks = [compile_schema(schema, self._document, where), self._value_schema(field, where)]
        if schema.get("format") == "timestamp" and set(names) <= {"string", "null"}:
            # A time of the wrong type has its own error code.
            checks.insert(0, _optional_timestamp if "null" in names else check_timestamp)
        return all_of(checks)

    def _named_enum(self, name: str, where: str) -> Any:
        enums = member(self._document["definitions"], "enums", dict, "definitions", {})
        if name not in enums:
            raise violation(f"{where} names the enum {brief(name)}; add it to definitions.enums")
        return enums[name].get("values") if isinstance(enums[name], dict) else enums[name]


def _optional_timestamp(value: object, where: str) -> None:
    if value is not None:
        check_timestamp(value, where)
