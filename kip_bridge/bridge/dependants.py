"""What refers to a sentex or repeats its words, now or in the past. Only a purge asks.

Some of these read a whole table, as does the rebuilding of the file that follows a purge.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from contexts import terms
from contexts.engine import Engine
from contexts.names import ADJUDICATION, BUILT_IN_CONTEXTS
from contexts.rows import Rows
from contexts.sentences import Literal
from contexts.sentex import Sentex
from kip_bridge.bridge.predicates import ACTS, DISPUTES, SUPERSEDES
from kip_bridge.store.records import CONTEXT

_PAGE = 5000


def all_time(engine: Engine) -> Rows:
    return engine.rows.at(engine.journal.commit, removed=True)


def replies_to(rows: Rows, handles: Collection[int]) -> list[Sentex]:
    return [
        sentex
        for sentex in rows.mentioning(handles)
        if sentex.predicate != SUPERSEDES and sentex.context != CONTEXT
    ]


def rebuttals_in(rows: Rows, replies: list[Sentex]) -> list[Sentex]:
    """The opposite claims that the disputes among `replies` came with."""
    found = []
    for reply in replies:
        if reply.predicate == DISPUTES and not reply.negated:
            target = rows.ever(terms.handle_of(reply.sentence.items[-1]) or 0)
            opposites = rows.with_key(key_of(target), not target.negated) if target else []
            found += [sentex for sentex in opposites if sentex.context == reply.context]
    return found


def key_of(sentex: Sentex) -> str:
    return Literal(sentex.positive).key


def conclusions_from(engine: Engine, handles: Collection[int]) -> list[Sentex]:
    """What rules have ever derived from these in one step, and no one has claimed."""
    wanted, found, after = set(map(str, handles)), set(), 0
    sql = (
        "SELECT id, conclusion, rule, facts, edges FROM supports "
        f"WHERE id > ? ORDER BY id LIMIT {_PAGE}"
    )
    while page := engine.store.rows(sql, (after,)):
        after = page[-1][0]
        for _, conclusion, rule, facts, edges in page:
            if not wanted.isdisjoint(f"{rule} {facts} {edges}".split()):
                found.add(conclusion)
    derived = engine.rows.many(found, removed=True).values()
    return [sentex for sentex in derived if sentex.creator is None and not sentex.stated]


def using_symbols(engine: Engine, names: Collection[str]) -> dict[str, list[Sentex]]:
    """For each symbol in use, the moves and conclusions that have it as an argument."""
    found = defaultdict(list)
    for sentex in _sentexes(engine) if names else ():
        vocabulary = sentex.creator is None and sentex.context in BUILT_IN_CONTEXTS
        if vocabulary and sentex.context != ADJUDICATION:
            continue
        if len(names) > 20 or any(name in sentex.text for name in names):
            for name in {name for name in _arguments(sentex.sentence) if name in names}:
                found[name].append(sentex)
    return found


def spelling_out(engine: Engine, names: Collection[str]) -> list[Sentex]:
    """The sentexes that name any of these agents or contexts."""
    printed = [terms.show(name)[1:-1] for name in names]
    sentexes = _sentexes(engine) if names else ()
    return [sentex for sentex in sentexes if any(name in sentex.text for name in printed)]


def _sentexes(engine: Engine) -> Iterator[Sentex]:
    return (sentex for sentex in engine.rows.scan() if sentex.context != CONTEXT)


def _arguments(sentence: terms.List) -> Iterator[str]:
    """Its symbols at any depth, but for predicates and the speakers of acts."""
    waiting: list[terms.Term] = [sentence]
    while waiting:
        term = waiting.pop()
        if type(term) is terms.Symbol:
            yield term.text
        elif isinstance(term, terms.Collection) and term.items:
            head = term.items[0]
            applied = type(term) is terms.List and type(head) is terms.Symbol
            waiting += term.items[(2 if str(head) in ACTS else 1) if applied else 0 :]
