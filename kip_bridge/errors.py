"""KIP's error registry: each code with its category, retry class and cure."""

from typing import Any, NamedTuple

from contexts.errors import KoiniiError


class ErrorKind(NamedTuple):
    category: str
    retry: str
    hint: str


SAME = "safe_same_request"
REFRESH = "requires_refresh"
INPUT = "requires_different_input"
AUTHORITY = "requires_authority"
SNAPSHOT = "requires_new_snapshot"
ARTIFACT = "requires_reacquire_artifact"
LOOKUP = "outcome_lookup_required"
NEVER = "non_retryable"

_BY_CATEGORY: dict[str, dict[str, tuple[str, str]]] = {
    "syntax": {
        "InvalidSyntax": (INPUT, "Correct the command; VALIDATE checks one without running it."),
        "InvalidIdentifier": (INPUT, "Use ASCII letters, digits and _, and no digit first."),
        "DuplicateLocalHandle": (INPUT, "Give each created element its own ?handle."),
        "DuplicateMutationTarget": (INPUT, "Give each field one final value in a mutation."),
    },
    "protocol": {
        "InvalidRequestEnvelope": (INPUT, "Send a request that fits the KIP 2.0 request schema."),
        "UnsupportedProtocolVersion": (INPUT, 'Send "kip": "2.0".'),
        "UnsupportedCapability": (INPUT, "DESCRIBE CAPABILITIES lists what is supported."),
        "UnsupportedIsolation": (INPUT, 'Ask for "serializable", or leave isolation out.'),
        "LanguageMismatch": (INPUT, "Declare the language that the command is in, or none."),
        "ReadonlyViolation": (INPUT, "Send writes to an endpoint that accepts them."),
    },
    "schema": {
        "SchemaSymbolNotFound": (INPUT, "LIST TYPES, PREDICATES or FACETS shows what exists."),
        "SchemaSymbolAmbiguous": (INPUT, "Use the exact kip://package@version/symbol."),
        "SchemaSymbolConflict": (INPUT, "Publish changed definitions under a new version."),
        "SchemaFieldNotFound": (INPUT, "DESCRIBE the type or Facet to see its fields."),
        "SchemaPackageUnavailable": (REFRESH, "LIST SCHEMA PACKAGES shows what is installed."),
        "SchemaEnvironmentChanged": (REFRESH, "Read DESCRIBE PRIMER again, then retry."),
        "HistoricalSchemaUnavailable": (SNAPSHOT, "Read at a later sequence."),
        "TypeMismatch": (INPUT, "Pass a value of the type that this position takes."),
        "ConstraintViolation": (INPUT, "DESCRIBE the symbol to see its constraints."),
    },
    "data": {
        "NotFoundOrNotVisible": (REFRESH, "Look the id up again; absence proves nothing false."),
        "ReferenceError": (INPUT, "Bind every :parameter and declare every ?handle."),
        "StructuralReferenceInvalid": (INPUT, "DESCRIBE STRUCTURAL FIELD shows what it links."),
        "IdentitySelectorRequired": (INPUT, "Name the element by id, or by type and key."),
        "NameIdentityForbidden": (INPUT, "A name is not identity: use an id, or type and key."),
        "IdentityConflict": (INPUT, "Add the type, or use the id."),
        "ClientKeyConflict": (INPUT, "Use a new client key for a different creation."),
        "IdentityMergeConflict": (INPUT, "Name exactly one source and one target, by id or key."),
        "ImmutableField": (INPUT, "Create a new element instead of changing this one."),
    },
    "epistemic": {
        "EpistemicRevisionRequired": (INPUT, "ASSERT the new claim, SUPERSEDING the old."),
        "EvidenceCorrectionRequired": (
            INPUT,
            'Create new Evidence, then TRANSITION the old TO "corrected" BY it.',
        ),
        "InvalidLifecycleTransition": (REFRESH, "Read the element's state and pick a legal move."),
        "RetractionNotAuthorized": (AUTHORITY, "Only the assertor retracts; others may archive."),
        "SupersessionMismatch": (INPUT, "Supersede only the same actor's claim on the same slot."),
        "EvidenceCorrectionConflict": (INPUT, "Correct Evidence once, by other, active Evidence."),
        "ActivityTerminal": (INPUT, "Record a new Activity; a finished one cannot change."),
        "ProjectionTargetUnbound": (INPUT, "Bind the Proposition before asking BELIEF about it."),
        "ProjectionTargetUnbounded": (INPUT, "Bind the subject and predicate before BELIEF."),
        "ProjectionNotAuthorized": (AUTHORITY, "Ask the owner for the project permission."),
        "ProjectionPolicyUnavailable": (INPUT, "LIST EPISTEMIC POLICIES shows what exists."),
    },
    "governance": {
        "Unauthenticated": (AUTHORITY, "Send a valid token."),
        "NotAuthorized": (AUTHORITY, "DESCRIBE ACCESS shows what you may do; ask the owner."),
        "RequiresApproval": (AUTHORITY, "Have another principal approve the operation."),
        "RequiresStrongerAuthentication": (AUTHORITY, "Authenticate by a stronger method."),
        "ActorBindingRequired": (AUTHORITY, "Ask the owner to bind you to this actor."),
        "ProtectedSystemField": (NEVER, "The engine maintains _system; leave it out."),
        "ProtectedGovernanceField": (NEVER, "Governance is not written through KML."),
        "ProtectedSchemaState": (NEVER, "The owner installs packages; KML cannot."),
        "LegalHoldConflict": (AUTHORITY, "The hold must be lifted before anything is erased."),
        "PurgeDenied": (INPUT, "Remove the references first, or choose a REFERENCE POLICY."),
    },
    "transaction": {
        "VersionConflict": (REFRESH, "Read the element again and retry with its version."),
        "PreconditionFailed": (REFRESH, "Read the Space again and retry with its sequence."),
        "SerializationConflict": (SAME, "Send the same request again."),
        "IdempotencyConflict": (INPUT, "Use a new idempotency key for a different request."),
        "TransactionUnknown": (INPUT, "Check the transaction id or key; nothing committed so."),
        "OutcomeUnknown": (LOOKUP, "DESCRIBE TRANSACTION BY IDEMPOTENCY KEY tells the outcome."),
        "TransactionTooLarge": (INPUT, "Split the work, or bound it with LIMIT."),
    },
    "history": {
        "HistoricalSnapshotUnavailable": (SNAPSHOT, "DESCRIBE SNAPSHOT gives the last sequence."),
        "CursorMismatch": (INPUT, "Continue with the same command and parameters."),
        "CursorTypeMismatch": (INPUT, "Give a cursor to the kind of command that issued it."),
        "CursorExpired": (SNAPSHOT, "Start again without a cursor."),
        "CursorInvalid": (INPUT, "Pass next_cursor back unchanged."),
    },
    "search": {
        "SearchModeUnsupported": (INPUT, "DESCRIBE CAPABILITIES lists the search modes."),
        "SearchIndexUnavailable": (SAME, "Try again, or use FIND."),
        "HistoricalSearchUnavailable": (INPUT, "Search the present, or use FIND with AS OF."),
    },
    "artifact": {
        "ArtifactUnavailable": (ARTIFACT, "Pass the artifact itself as a parameter."),
        "ArtifactTooLarge": (INPUT, "Split the artifact."),
        "ArtifactParseError": (ARTIFACT, "Get an intact copy of the artifact."),
        "DigestMismatch": (ARTIFACT, "The content was altered; get an intact copy."),
        "ProofInvalid": (ARTIFACT, "Get a copy with a valid signature."),
        "SignerUnknown": (AUTHORITY, "Ask the owner to trust the signer's key."),
        "BlobUnavailable": (ARTIFACT, "Export again with include_blobs."),
        "CapsuleValidationFailed": (INPUT, "VALIDATE CAPSULE lists what is wrong."),
        "ImportPreviewConflict": (REFRESH, "Preview the import again."),
    },
    "resource": {
        "ResourceExhausted": (INPUT, "Narrow the command; DESCRIBE CAPABILITIES has the limits."),
        "ResultLimitExceeded": (INPUT, "Page the result with LIMIT and CURSOR."),
        "ExecutionTimeout": (INPUT, "Narrow the command, or allow a longer deadline."),
        "RateLimited": (SAME, "Wait, then send the same request again."),
    },
    "system": {
        "InternalError": (NEVER, "Report this fault, with the command that caused it."),
    },
}

ERRORS: dict[str, ErrorKind] = {
    code: ErrorKind(category, *entry)
    for category, codes in _BY_CATEGORY.items()
    for code, entry in codes.items()
}
# The sentex engine's other refusals pass through KIP under their own codes.
_ENGINE_CODES = {
    "forbidden": "NotAuthorized",
    "outcome-unknown": "OutcomeUnknown",
    "timeout": "ExecutionTimeout",
    "busy": "SerializationConflict",
    "too-large": "ResourceExhausted",
    "disk-full": "ResourceExhausted",
    "read-only": "ReadonlyViolation",
    **dict.fromkeys(("storage", "damaged", "closed", "transaction-lost"), "InternalError"),
}
_OWN = {
    "kip-not-attached": ErrorKind(
        "governance", AUTHORITY, 'Its owner can attach KIP with: koinii kip "DESCRIBE PRIMER"'
    )
}
_OTHER = ErrorKind("data", INPUT, "Change the request as the message says.")


class KipError(KoiniiError):
    """A refusal with a code of KIP's registry. Keyword arguments become its `details`."""

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(code, message)
        self.category, self.retry, self.hint = ERRORS.get(code) or _OWN.get(code, _OTHER)
        self.details = details

    @classmethod
    def of(cls, error: KoiniiError) -> "KipError":
        """Any refusal, as KIP reports it."""
        if isinstance(error, KipError):
            return error
        return cls(_ENGINE_CODES.get(error.code, error.code), error.message)

    def to_wire(self) -> dict[str, Any]:
        """The error as a response envelope carries it."""
        wire: dict[str, Any] = {
            "code": self.code,
            "category": self.category,
            "message": self.message,
            "hint": self.hint,
            "retry": {"class": self.retry},
        }
        if self.details:
            wire["details"] = self.details
        return wire
