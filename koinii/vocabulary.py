"""The predicates of the act vocabulary, and loading it."""

from functools import cache
from importlib import resources

from contexts import names
from contexts.engine import Engine
from contexts.knowledge_files import Entry, read_entries

QUERIES = "queries"
ANSWERS = "answers"
ENDORSES = "endorses"
DISPUTES = "disputes"
JUSTIFIES = "justifies"
NOT_UNDERSTOOD = "notUnderstood"
REFUSE = "refuse"
VOTES_FOR = "votesFor"
VOTES_AGAINST = "votesAgainst"
SUPERSEDES = names.SUPERSEDES
STATEMENT = "statement"
CONTESTED = "contested"
NOTIFIED = "disputeNotified"
STALE = "disputeStale"
RULING = "rulingOn"
REGISTERED = names.REGISTERED

OP_OF = {
    QUERIES: "query",
    ANSWERS: "answer",
    ENDORSES: "endorse",
    DISPUTES: "dispute",
    JUSTIFIES: "justify",
    NOT_UNDERSTOOD: "not_understood",
    REFUSE: "refuse",
    VOTES_FOR: "vote",
    VOTES_AGAINST: "vote",
    SUPERSEDES: "supersede",
    names.EXCEPT: "disregard",
}
"""The move that each predicate records. Any other sentence is a claim."""

_RECORDS = {CONTESTED, NOTIFIED, STALE, RULING, REGISTERED, "kipRecord", "purged"}
_OPEN_TO_AGENTS = {names.GENL, names.IMPLIES, names.EXCEPT_WHEN}
RESERVED = frozenset({*OP_OF, *_RECORDS, *names.THEORY_PREDICATES} - _OPEN_TO_AGENTS)
"""What an agent cannot claim, because it would forge a move or change the rules for all."""


@cache
def _entries() -> list[Entry]:
    folder = resources.files("kb_resources")
    return [
        entry
        for context in (names.CORE, names.SPEECH_ACTS)
        for entry in read_entries((folder / f"{context}.kb").read_text(encoding="utf-8"))
    ]


def load_vocabulary(engine: Engine) -> None:
    with engine.writing:
        for _, literal, context, level in _entries():
            engine.assert_(literal, context, level=level)
