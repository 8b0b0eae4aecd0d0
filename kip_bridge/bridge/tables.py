"""The bridge's side tables."""

EXTENSION = "kip_bridge"

VERSION_1 = (
    """CREATE TABLE kip_pairs (      -- an Assertion and its sentex; a row goes only by purge
        assertion INTEGER PRIMARY KEY, -- the 7 of A-7
        sentex BIGINT NOT NULL,
        proposition BIGINT NOT NULL,  -- the 7 of P-7
        origin TEXT NOT NULL          -- kip, move or endorsement
    )""",
    "CREATE INDEX kip_pairs_by_sentex ON kip_pairs (sentex)",
    """CREATE TABLE kip_symbols (
        concept INTEGER PRIMARY KEY,  -- the 7 of C-7
        symbol TEXT NOT NULL          -- after a purge, its digest
    )""",
    "CREATE UNIQUE INDEX kip_symbols_by_symbol ON kip_symbols (symbol)",
    """CREATE TABLE kip_predicates ( -- how sentences spell a package's predicate
        lineage TEXT PRIMARY KEY,
        name TEXT NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE kip_actors (
        agent TEXT PRIMARY KEY,       -- an agent's key
        name TEXT NOT NULL,
        concept TEXT NOT NULL,
        made SMALLINT NOT NULL        -- 1 if the agent was made to speak for an unbound Concept
    ) WITHOUT ROWID""",
    "CREATE INDEX kip_actors_by_concept ON kip_actors (concept)",
)
