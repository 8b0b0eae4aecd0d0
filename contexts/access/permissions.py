"""The permissions and classification levels, and what one principal holds of them."""

from typing import NamedTuple

from contexts.errors import KoiniiError, excerpt

EVERYWHERE = "*"

READ = "read"
ASSERT = "assert"
RULE = "rule"
CLASSIFY = "classify"
EXPORT = "export"
IMPORT = "import"

PERMISSIONS = {
    READ: "Read what the channel sees, up to one's clearance.",
    ASSERT: "Make moves and Assertions as an agent to which one is bound.",
    RULE: "Rule on disputes, count votes into rulings, and mark disputes.",
    CLASSIFY: "Change the classification of what one can read.",
    EXPORT: "Export what one can read.",
    IMPORT: "Import capsules.",
    "record_attributed_assertion": "Record in KIP that another actor said something.",
    "assert_as_actor": "Speak in KIP as a reserved actor to which one is bound.",
    "record_outcome": "Write outcome Evidence.",
    "create": "Create Concepts, Propositions, Evidence and Activities.",
    "update": "Change the mutable state of elements, and merge Concepts.",
    "maintain": "Archive and tombstone elements, and set their retention.",
    "legal_hold": "Place and lift legal holds.",
    "purge": "Erase elements for good.",
}

LEVELS = ("public", "internal", "private", "sensitive", "secret")
UNLABELLED = LEVELS.index("internal")
"""The level of what no one has classified, and the clearance of a new principal."""


def permission_name(name: str) -> str:
    if not isinstance(name, str) or name not in PERMISSIONS:
        raise KoiniiError(
            "bad-input",
            f"{excerpt(repr(name))} is not a permission; choose from {', '.join(PERMISSIONS)}.",
        )
    return name


def level_of(name: str) -> int:
    if name not in LEVELS:
        raise KoiniiError(
            "bad-input",
            f"{excerpt(repr(name))} is not a classification; choose from {', '.join(LEVELS)}.",
        )
    return LEVELS.index(name)


class Access(NamedTuple):
    """All that a principal holds. What is not here is denied."""

    principal: str
    grants: frozenset[tuple[str, str]]
    """Each permission with its channel, or with EVERYWHERE."""
    agents: frozenset[str]
    """The keys of the agents that it may speak as."""
    clearance: int

    def allows(self, permission: str, channel: str) -> bool:
        return (permission, channel) in self.grants or (permission, EVERYWHERE) in self.grants

    def channels(self, permission: str) -> frozenset[str]:
        return frozenset(channel for granted, channel in self.grants if granted == permission)

    def require(self, permission: str, channel: str) -> None:
        if not self.allows(permission, channel):
            where = "everywhere" if channel == EVERYWHERE else f"in {channel}"
            raise forbidden(f"{self.principal} lacks the permission {permission} {where}")


def forbidden(cause: str) -> KoiniiError:
    return KoiniiError("forbidden", f"{cause}; ask the owner of the knowledge base.")
