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
RECORD_ATTRIBUTED = "record_attributed_assertion"
ASSERT_AS_ACTOR = "assert_as_actor"
RECORD_OUTCOME = "record_outcome"
UPDATE = "update"
MERGE = "merge"
MAINTAIN = "maintain"
LEGAL_HOLD = "legal_hold"
PURGE = "purge"

PERMISSIONS = {
    READ: "Read what the channel sees, up to one's clearance.",
    ASSERT: "Make moves and Assertions as a bound agent, and create and change one's own elements.",
    RULE: "Rule on disputes, count votes into rulings, and mark disputes.",
    CLASSIFY: "Change the classification of what one can read.",
    EXPORT: "Export what one can read.",
    IMPORT: "Import capsules.",
    RECORD_ATTRIBUTED: "Record in KIP that another actor said something.",
    ASSERT_AS_ACTOR: "Speak in KIP as a reserved actor to which one is bound.",
    RECORD_OUTCOME: "Write outcome Evidence, and the Activity that observes it.",
    UPDATE: "Change elements that others created.",
    MERGE: "Merge Concepts, and set their canonical ids.",
    MAINTAIN: "Archive and tombstone elements, and set their retention.",
    LEGAL_HOLD: "Place and lift legal holds.",
    PURGE: "Erase elements for good.",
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

    def readable_for(self, permission: str) -> frozenset[str]:
        """The channels in which it holds both `read` and the permission."""
        named = self.channels(READ) | self.channels(permission)
        return frozenset(c for c in named if self.allows(READ, c) and self.allows(permission, c))

    def require(self, permission: str, channel: str) -> None:
        if not self.allows(permission, channel):
            where = "everywhere" if channel == EVERYWHERE else f"in {channel}"
            raise forbidden(f"{self.principal} lacks the permission {permission} {where}")


def forbidden(cause: str) -> KoiniiError:
    return KoiniiError("forbidden", f"{cause}; ask the owner of the knowledge base.")
