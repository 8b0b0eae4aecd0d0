"""The tables, one list of statements for each format version.

Times are microseconds since 1970 in UTC. `added`, `revised` and `removed` are commit numbers.
"""

from contexts.errors import KoiniiError

_VERSION_1 = (
    """CREATE TABLE commits (
        number INTEGER PRIMARY KEY,
        at BIGINT NOT NULL,
        last_handle BIGINT NOT NULL,  -- the highest handle so far
        cache_version BIGINT NOT NULL -- the last commit that changed something cached
    )""",
    """CREATE TABLE sentexes (
        handle INTEGER PRIMARY KEY,
        sentence TEXT NOT NULL,
        context TEXT NOT NULL,
        creator TEXT,
        confidence DOUBLE PRECISION,
        stated SMALLINT NOT NULL,     -- 0 only derived, 1 asserted as default, 2 as monotonic
        belief SMALLINT NOT NULL,     -- 0 not believed, 1 default, 2 monotonic
        patches TEXT,                 -- JSON [believed, monotonic], if uneven over the period
        defeasible SMALLINT NOT NULL DEFAULT 0,
        valid_from BIGINT,
        valid_until BIGINT,
        added BIGINT NOT NULL,
        created_at BIGINT NOT NULL,
        revised BIGINT,               -- its last entry in revisions
        removed BIGINT,
        removed_by TEXT,
        removal TEXT,
        -- The rest follows from the sentence, and indexes it.
        lookup TEXT,                  -- the positive sentence, long members as digests;
                                      -- NULL for a record that is only read by its handle
        predicate TEXT NOT NULL,
        negated SMALLINT NOT NULL,
        arity INTEGER NOT NULL,
        target BIGINT,                -- the last argument, if it names a sentex
        last_key TEXT                 -- otherwise the last of several arguments
    )""",
    # Live and removed rows are indexed apart, so that history costs a current read nothing.
    """CREATE INDEX live_lookup ON sentexes (lookup, context)
        WHERE lookup IS NOT NULL AND removed IS NULL""",
    """CREATE INDEX live_context ON sentexes (context, predicate)
        WHERE lookup IS NOT NULL AND removed IS NULL""",
    """CREATE INDEX live_target ON sentexes (target, predicate)
        WHERE target IS NOT NULL AND removed IS NULL""",
    "CREATE INDEX live_negated ON sentexes (negated) WHERE negated = 1 AND removed IS NULL",
    "CREATE INDEX live_monotonic ON sentexes (lookup, belief) WHERE belief = 2 AND removed IS NULL",
    """CREATE INDEX past_lookup ON sentexes (lookup)
        WHERE lookup IS NOT NULL AND removed IS NOT NULL""",
    """CREATE INDEX past_context ON sentexes (context, predicate)
        WHERE lookup IS NOT NULL AND removed IS NOT NULL""",
    """CREATE INDEX past_target ON sentexes (target)
        WHERE removed IS NOT NULL AND target IS NOT NULL""",
    # Here the two lie side by side, so that a removal changes one page.
    "CREATE INDEX last_keys ON sentexes (last_key, removed, predicate) WHERE last_key IS NOT NULL",
    "CREATE INDEX removals ON sentexes (removed, handle) WHERE removed IS NOT NULL",
    """CREATE TABLE mentions (       -- middle arguments, and handles other than the target
        key TEXT NOT NULL,
        handle BIGINT NOT NULL,
        PRIMARY KEY (key, handle)
    ) WITHOUT ROWID""",
    """CREATE TABLE predicates (
        folded TEXT NOT NULL,         -- in lower case, without underscores
        name TEXT NOT NULL,
        PRIMARY KEY (folded, name)
    ) WITHOUT ROWID""",
    """CREATE TABLE revisions (      -- what a sentex was before a commit changed it
        handle BIGINT NOT NULL,
        revised BIGINT NOT NULL,
        revised_by TEXT,
        creator TEXT,
        confidence DOUBLE PRECISION,
        stated SMALLINT NOT NULL,
        belief SMALLINT NOT NULL,
        patches TEXT,
        defeasible SMALLINT NOT NULL,
        PRIMARY KEY (handle, revised)
    ) WITHOUT ROWID""",
    "CREATE INDEX revisions_in_order ON revisions (revised, handle)",
    """CREATE TABLE supports (       -- one firing of a rule, as a reason to hold a sentex
        id INTEGER PRIMARY KEY,
        conclusion BIGINT NOT NULL,
        rule BIGINT NOT NULL,
        facts TEXT NOT NULL,          -- handles, in the order of the rule's antecedents
        edges TEXT NOT NULL,          -- handles of the genlCx and genl edges it needs
        during TEXT,                  -- JSON bounds of when it counts, if not always
        added BIGINT NOT NULL,
        removed BIGINT
    )""",
    "CREATE INDEX supports_of ON supports (conclusion, removed)",
    "CREATE INDEX live_firings ON supports (rule, facts) WHERE removed IS NULL",
    """CREATE TABLE premises (       -- the live supports that rest on a sentex
        premise BIGINT NOT NULL,
        support BIGINT NOT NULL,
        PRIMARY KEY (premise, support)
    ) WITHOUT ROWID""",
    """CREATE TABLE direct_supports ( -- a layer's record, as a reason to hold a sentex
        conclusion BIGINT NOT NULL,
        removed BIGINT NOT NULL,      -- 0 while it stands
        record BIGINT NOT NULL,
        during TEXT,
        added BIGINT NOT NULL,
        PRIMARY KEY (conclusion, removed, record)
    ) WITHOUT ROWID""",
    """CREATE TABLE agents (
        key TEXT PRIMARY KEY,         -- the name less a leading Agent
        name TEXT NOT NULL,           -- as first spelled
        home TEXT NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE owners (
        context TEXT PRIMARY KEY,
        agent TEXT                    -- an agent's key; NULL for a channel
    ) WITHOUT ROWID""",
    "CREATE INDEX owners_by_agent ON owners (agent)",
    """CREATE TABLE seats (          -- where an agent writes in a channel
        channel TEXT NOT NULL,
        agent TEXT NOT NULL,
        context TEXT NOT NULL,
        PRIMARY KEY (channel, agent)
    ) WITHOUT ROWID""",
    "CREATE INDEX seats_by_context ON seats (context)",
    """CREATE TABLE retry_keys (
        scope TEXT NOT NULL,
        key TEXT NOT NULL,
        request TEXT NOT NULL,        -- a digest of what was asked
        result TEXT NOT NULL,
        added BIGINT NOT NULL,
        PRIMARY KEY (scope, key)
    ) WITHOUT ROWID""",
    """CREATE TABLE grants (
        principal TEXT NOT NULL,
        permission TEXT NOT NULL,     -- or 'bound to' an agent, or 'cleared for' a level
        scope TEXT NOT NULL,          -- a channel, or * for everywhere
        PRIMARY KEY (principal, permission, scope)
    ) WITHOUT ROWID""",
    """CREATE TABLE classifications (
        handle INTEGER PRIMARY KEY,
        level SMALLINT NOT NULL       -- 0 public, 1 internal, 2 private, 3 sensitive, 4 secret
    )""",
    "CREATE INDEX classifications_by_level ON classifications (level)",
    """CREATE TABLE quotations (     -- a sentex that repeats another's words without naming it
        handle BIGINT NOT NULL,
        source BIGINT NOT NULL,
        PRIMARY KEY (handle, source)
    ) WITHOUT ROWID""",
    """CREATE TABLE audit (          -- every change to grants and classifications
        id INTEGER PRIMARY KEY,
        added BIGINT NOT NULL,
        at BIGINT NOT NULL,
        made_by TEXT,
        action TEXT NOT NULL,
        subject TEXT NOT NULL,
        detail TEXT NOT NULL
    )""",
    """CREATE TABLE extensions (     -- the layers that keep side tables here
        name TEXT PRIMARY KEY,
        version INTEGER NOT NULL
    ) WITHOUT ROWID""",
)

VERSIONS = (_VERSION_1,)
FORMAT_VERSION = len(VERSIONS)
MOVE_WORDS = "move_words"


def is_current(version: int, location: str) -> bool:
    """Whether a store needs no upgrade. One from a newer Koinii is refused."""
    if version > FORMAT_VERSION:
        raise KoiniiError(
            "newer-format",
            f"{location} has format version {version}, and this Koinii reads up to "
            f"{FORMAT_VERSION}; upgrade Koinii.",
        )
    return version == FORMAT_VERSION
