"""The stated limits. DESCRIBE CAPABILITIES reports them, and input past them is refused."""

from contexts.limits import MAX_SEARCH_WORDS, MAX_TERM_LENGTH

COMMAND_CHARACTERS = 1_000_000
NESTING_DEPTH = 64
PATTERNS_PER_BLOCK = 256
OPERATIONS_PER_REQUEST = 10_000
SOLUTIONS_PER_QUERY = 1_000_000
REGEX_CHARACTERS = 2_000
SEARCH_CHARACTERS = 10_000
SEARCH_HITS_BY_DEFAULT = 100
SEARCH_CANDIDATES = 1_000
ARTIFACT_BYTES = 2**30
CAPSULE_RECORDS = 1_000_000
CAPSULE_SIGNATURES = 16
SENTEXES_READ_UNATTACHED = 10_000
"""The most that are copied for a reader, where KIP is not attached. Each is then mirrored."""

LIMITS = {
    "command_characters": COMMAND_CHARACTERS,
    "nesting_depth": NESTING_DEPTH,
    "patterns_per_block": PATTERNS_PER_BLOCK,
    "operations_per_request": OPERATIONS_PER_REQUEST,
    "solutions_per_query": SOLUTIONS_PER_QUERY,
    "regex_characters": REGEX_CHARACTERS,
    "search_characters": SEARCH_CHARACTERS,
    "search_words": MAX_SEARCH_WORDS,
    "search_hits_by_default": SEARCH_HITS_BY_DEFAULT,
    "search_candidates": SEARCH_CANDIDATES,
    "artifact_bytes": ARTIFACT_BYTES,
    "capsule_records": CAPSULE_RECORDS,
    "capsule_signatures": CAPSULE_SIGNATURES,
    "sentexes_read_unattached": SENTEXES_READ_UNATTACHED,
    "record_characters": MAX_TERM_LENGTH,
}
