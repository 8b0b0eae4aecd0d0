"""All about one sentex: who said it, what became of it, and why it stands or falls."""

from itertools import islice

from contexts.checks import not_found, require
from contexts.clashes import literal_of
from contexts.feed import history_of
from contexts.proofs import explain
from contexts.sentex import Sentex
from koinii import vocabulary
from koinii.conversation.moves import op_of
from koinii.inspector.reads.cards import card, cards, full_card, roll
from koinii.inspector.reads.graph import argument_graph
from koinii.inspector.reads.lens import Json, Lens, iso
from koinii.inspector.reads.neighbourhood import MOST_NEIGHBOURS, Neighbourhood, verdict
from koinii.inspector.reads.threads import dispute_behind, replies_by, thread

_MOST_STEPS, _MOST_EVENTS, _MOST_USES = 200, 50, 20


def _located(lens: Lens, handle: int) -> tuple[Lens, Sentex]:
    """A link may lead out of the chosen channel; the page then looks from one that sees it."""
    sentex = require(lens.view, handle, removed=True)
    if not lens.from_context(None).sees(sentex.context):
        raise not_found(handle)
    if lens.sees(sentex.context):
        return lens, sentex
    return lens.from_context(lens.channel_of(sentex)), sentex


def sentex(lens: Lens, handle: int, whole: int = 0) -> Json:
    """With `whole`, it reads all that the standing depends on, however long that takes."""
    lens, found = _located(lens, handle)
    near = Neighbourhood(lens, found, lens.last_handle if whole else MOST_NEIGHBOURS)
    standings = near.standings()
    replies = thread(lens, found)
    for reply in replies["items"]:
        reply["standing"] = verdict(standings.get(reply["handle"]))
    behind = dispute_behind(lens, found) if op_of(found) == "claim" else None
    return {
        "card": full_card(lens, found),
        "channel": near.channel,
        "standing": verdict(standings.get(handle)),
        "partial": near.cut,
        "sides": _sides(lens, near, found) if handle in standings or near.cut else None,
        "graph": argument_graph(lens, near, found),
        "thread": replies,
        "rebuts": cards(lens, [behind], about=True)[0]["about"] if behind else None,
        "history": _history(lens, found),
        **proof(lens, found),
        **_uses(lens, found),
    }


def _sides(lens: Lens, near: Neighbourhood, claim: Sentex) -> list[Json]:
    """Who has made or endorsed the same claim, and who its negation."""
    lens, sides = lens.from_context(near.channel), []
    literal = literal_of(claim.sentence)
    for negated in (literal.negated, not literal.negated):
        claims = lens.view.believed(lens.rows.with_key(literal.key, negated), near.channel)
        backing = sorted(claims + replies_by(lens, vocabulary.ENDORSES, claims))
        sides.append(roll(list(dict.fromkeys(move.creator for move in backing if move.creator))))
    return sides


def replies(lens: Lens, handle: int, after: int = 0) -> Json:
    return thread(*_located(lens, handle), after)


def proof(lens: Lens, goal: Sentex) -> Json:
    """The proof tree in reading order, each step with its depth."""
    tree, reach = explain(lens.view, goal), lens.from_context(None)
    steps = list(islice(tree.walk(), _MOST_STEPS + 1))
    shown, hidden_below = [], None
    for depth, role, step in steps[:_MOST_STEPS]:
        if hidden_below is not None and depth > hidden_below:
            continue
        hidden_below = None if reach.sees(step.sentex.context) else depth
        if hidden_below is None:
            place = {"depth": depth, "role": role, "status": step.status, "again": step.repeated}
            shown.append(card(lens, step.sentex) | place)
    return {"status": tree.status, "proof": shown, "proof_cut": len(steps) > _MOST_STEPS}


def _history(lens: Lens, subject: Sentex) -> list[Json]:
    changes = history_of(lens.kb.engine.journal, subject)
    return [
        {
            "commit": change.commit,
            "kind": change.kind,
            "time": iso(change.instant),
            "strength": change.sentex.strength,
            "confidence": change.sentex.confidence,
        }
        for change in changes
        if change.commit <= lens.commit
    ][-_MOST_EVENTS:]


def _uses(lens: Lens, subject: Sentex) -> Json:
    """The moves that cite it, and the claims that it corrected or that corrected it."""
    citing = lens.store.rows(
        "SELECT handle FROM mentions WHERE key = ? ORDER BY handle LIMIT ?",
        (f"(sentexHandle {subject.handle})", _MOST_USES),
    )
    superseding = f"target IN ({{}}) AND predicate = '{vocabulary.SUPERSEDES}'"
    handles = [row[0] for row in citing] + lens.handles(superseding, [subject.handle], 1)
    uses = [use for use in lens.load(handles).values() if use.is_move and not use.negated]
    versions: Json = {"corrects": None, "corrected_by": None}
    for link in (use for use in uses if op_of(use) == "supersede"):
        for handle, other in lens.load(set(link.sentence.handles) - {subject.handle}).items():
            versions["corrects" if handle < subject.handle else "corrected_by"] = card(lens, other)
    reasons = [use for use in uses if op_of(use) != "supersede"]
    return versions | {"cited_by": cards(lens, reasons, about=True)}
