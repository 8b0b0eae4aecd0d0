"""A set of declared fields: a Concept type's attributes, or a Facet's members."""

from dataclasses import dataclass

from kip_bridge.errors import KipError
from kip_bridge.schema.value_schema import Check
from kip_bridge.schema.values import Json, brief, same_value, violation


@dataclass(frozen=True, slots=True, eq=False)
class Fields:
    owner: str
    checks: dict[str, Check]
    required: tuple[str, ...]
    immutable: tuple[str, ...]
    open: bool
    # A sealed record gains no member either, once it is written.
    sealed: bool
    check_whole: Check

    def check(self, values: Json, before: Json | None = None) -> None:
        """Check the complete `values`, and their change from `before` if that existed."""
        if before is not None:
            self._check_kept(values, before)
        for name, value in values.items():
            check = self.checks.get(name)
            if check is not None:
                check(value, f"{self.owner}.{name}")
            elif not self.open:
                raise violation(
                    f"{self.owner} has no field {brief(name)}; "
                    f"its fields are: {', '.join(self.checks) or 'none'}"
                )
        for name in self.required:
            if name not in values:
                missing = ", ".join(name for name in self.required if name not in values)
                raise violation(f"{self.owner} lacks the required {missing}")
        self.check_whole(values, self.owner)
        if self.sealed and before is not None and (added := values.keys() - before.keys()):
            raise KipError(
                "ImmutableField",
                f"{self.owner} is fixed once written and cannot gain {', '.join(sorted(added))}; "
                "write a new record",
            )

    def _check_kept(self, values: Json, before: Json) -> None:
        for name in self.immutable:
            if name in before and not (name in values and same_value(values[name], before[name])):
                raise violation(
                    f"{self.owner}.{name} is immutable; create a new element for another value"
                )
