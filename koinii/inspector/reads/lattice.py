"""Which contexts see which, around one of them, and what that one holds."""

from collections import defaultdict

from contexts.names import context_name, is_built_in
from koinii.inspector.reads.cards import cards
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.walks import gather, newest, stored_contexts

PAGE = 25
_MOST_CONTEXTS, _MOST_BESIDE = 120, 40


def lattice(lens: Lens, name: str | None = None) -> Json:
    """Each context has a `rank`, which is higher than that of all that see it."""
    sight, focus = lens.lattice, context_name(name) if name else lens.context
    edges = [edge for edge in sight.edges() if all(map(lens.may_name, edge))]
    if focus is None:
        related = {context for edge in edges for context in edge}
        related.update(() if lens.is_past else stored_contexts(lens))
    else:
        lens.require_context(focus)
        related = set(filter(lens.may_name, sight.seen_by(focus) | sight.viewers_of(focus)))

    viewers = defaultdict(list)
    for viewer, seen in edges:
        viewers[seen].append(viewer)
    ranks: dict[str, int] = {}
    # A viewer sees more than what it sees does, unless the two are in a cycle.
    for context in sorted(related, key=lambda c: (-len(sight.seen_by(c)), c)):
        ranks[context] = 1 + max((ranks.get(v, -1) for v in viewers[context]), default=-1)
    by_rank: dict[int, list[str]] = defaultdict(list)
    for context in sorted(related, key=lambda c: (c != focus, not is_built_in(c), c)):
        by_rank[ranks[context]].append(context)
    shown = [c for rank in sorted(by_rank) for c in by_rank[rank][:_MOST_BESIDE]][:_MOST_CONTEXTS]
    kept = set(shown)
    return {
        "focus": focus,
        "nodes": [_node(lens, context) | {"rank": ranks[context]} for context in shown],
        "edges": [edge for edge in edges if kept.issuperset(edge)],
        "left_out": len(related) - len(shown),
    }


def _node(lens: Lens, context: str) -> Json:
    sql = "SELECT name FROM owners JOIN agents ON key = agent WHERE context = ?"
    for (agent,) in lens.store.rows(sql, (context,)):
        return {"name": context, "kind": "agent", "agent": agent}
    kind = "channel" if context in lens.channels else "context"
    return {"name": context, "kind": "built-in" if is_built_in(context) else kind}


def contents(lens: Lens, name: str, before: int | None = None) -> Json:
    """What is stored in this context itself, newest first."""
    context = context_name(name)
    lens.require_context(context)
    lens = lens.from_context(None)
    walk = newest(lens, [context], lambda _: True, before)
    found, cursor = gather(lens, walk, lambda sentex: [sentex], PAGE)
    return {"items": cards(lens, found, about=True), "cursor": cursor}
