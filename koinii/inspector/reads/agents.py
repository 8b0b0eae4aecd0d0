"""The agents, and what each holds."""

from collections import defaultdict

from contexts.errors import KoiniiError, excerpt
from contexts.sentex import Sentex
from koinii.adjudication.registry import record_of
from koinii.conversation.moves import op_of, target_of
from koinii.inspector.reads.cards import cards
from koinii.inspector.reads.lens import Json, Lens
from koinii.inspector.reads.neighbourhood import Judge
from koinii.inspector.reads.walks import gather, is_said, newest

PAGE = 24


def _in_sight(lens: Lens, context: str) -> bool:
    existed = not lens.is_past or lens.is_linked(context)
    return lens.sees(context) and lens.may_name(context) and existed


def seats(lens: Lens) -> dict[str, list[str]]:
    """Each agent's name, with those of its contexts that are in sight."""
    found = defaultdict(list)
    sql = "SELECT name, context FROM owners JOIN agents ON key = agent ORDER BY key, context"
    for name, context in lens.store.rows(sql):
        if _in_sight(lens, context):
            found[name].append(context)
    return found


def _profile(lens: Lens, name: str, contexts: list[str]) -> Json:
    identity = lens.kb.directory.find(name)
    assert identity is not None
    record = record_of(lens.view, identity)
    viewers = {viewer for context in contexts for viewer in lens.lattice.viewers_of(context)}
    return {
        "name": record.name,
        "display_name": record.display_name,
        "trust": record.trust,
        "contexts": contexts,
        "channels": [channel for channel in lens.channels if channel in viewers],
    }


def _moves(
    lens: Lens, contexts: list[str], before: int | None, size: int
) -> tuple[list[Sentex], int | None]:
    walk = newest(lens, contexts, is_said, before)
    return gather(lens, walk, lambda sentex: [sentex] * sentex.is_move, size)


def agents(lens: Lens, after: int = 0, q: str = "") -> Json:
    named = [(name, own) for name, own in seats(lens).items() if q.casefold() in name.casefold()]
    items = [
        _profile(lens, name, own) | {"last": cards(lens, _moves(lens, own, None, 1)[0], about=True)}
        for name, own in named[after : after + PAGE]
    ]
    cursor = after + PAGE if after + PAGE < len(named) else None
    return {"items": items, "cursor": cursor, "total": len(named)}


def _contexts_of(lens: Lens, name: str) -> list[str]:
    identity = lens.kb.directory.find(name)
    own = [] if identity is None else lens.kb.directory.contexts_of(identity)
    if contexts := [context for context in own if _in_sight(lens, context)]:
        return contexts
    where = f" in {lens.context}" if lens.context else ""
    raise KoiniiError("not-found", f"There is no agent {excerpt(name)}{where}; check the name.")


def agent_moves(lens: Lens, name: str, before: int | None = None) -> Json:
    contexts = _contexts_of(lens, name)
    moves, cursor = _moves(lens, contexts, before, PAGE)
    items = cards(lens, moves, about=True)
    return {"agent": _profile(lens, name, contexts), "items": items, "cursor": cursor}


def positions(lens: Lens, name: str, before: int | None = None) -> Json:
    """What it has claimed, answered or endorsed and is still believed, as `held_by` has it."""
    contexts = _contexts_of(lens, name)

    def pick(move: Sentex) -> list[tuple[str, Sentex]]:
        op = op_of(move)
        if move.removed is not None or not lens.view.believed([move], move.context, exact=True):
            return []
        if op not in ("claim", "answer", "endorse"):
            return []
        held = list(lens.load([target_of(move) or 0]).values()) if op == "endorse" else [move]
        return [(op, claim) for claim in lens.view.believed(held, lens.context)]

    found, cursor = gather(lens, newest(lens, contexts, is_said, before), pick, PAGE)
    judge, items = Judge(lens), cards(lens, (claim for _, claim in found), about=True)
    for item, (how, claim) in zip(items, found, strict=True):
        item |= {"how": how, "standing": judge(claim)}
    return {"agent": _profile(lens, name, contexts), "items": items, "cursor": cursor}
