"""The link between a dispute and its rebuttal, which is the disputer's own claim."""

from contexts.clashes import literal_of
from contexts.rows import Rows
from contexts.sentex import Sentex
from contexts.spans import ALWAYS
from contexts.terms import handle_of
from koinii.vocabulary import DISPUTES, JUSTIFIES


def rebuttal_of(rows: Rows, dispute: Sentex) -> Sentex | None:
    """The opposite claim that went with a dispute, if it still stands."""
    target = rows.ever(handle_of(dispute.sentence.items[-1]) or 0)
    if target is None:
        return None
    literal = literal_of(target.sentence)
    # Removed rows are indexed by key alone, and the context's index would be the slow way to them.
    context = "context" if rows.as_of is None else "context || ''"
    opposites = rows.where(
        f"lookup = ? AND {context} = ? AND negated + 0 <> ?",
        (literal.key, dispute.context, +literal.negated),
    )
    period = target.period if dispute.period is ALWAYS else dispute.period
    fitting = [sentex for sentex in opposites if sentex.period == period]
    # In a read that includes removed sentexes there may be several: the one of its time counts.
    earlier = [sentex for sentex in fitting if sentex.handle < dispute.handle]
    return earlier[-1] if earlier else next(iter(fitting), None)


def reasons_for(rows: Rows, dispute: Sentex) -> list[Sentex]:
    """The disputer's justifications of the dispute or of its rebuttal."""
    rebuttal = rebuttal_of(rows, dispute)
    given = rows.replies(JUSTIFIES, dispute.handle)
    given += rows.replies(JUSTIFIES, rebuttal.handle) if rebuttal else []
    return sorted(sentex for sentex in given if sentex.context == dispute.context)


def made_by_a_dispute(rows: Rows, rebuttal: Sentex, withdrawn: Sentex) -> bool:
    """Whether the rebuttal came with a dispute, and serves none but `withdrawn`."""
    literal = literal_of(rebuttal.sentence)
    ever = rows.at(2**62, removed=True)
    targets = [sentex.handle for sentex in ever.with_key(literal.key, not literal.negated)]
    disputes = [
        edge
        for edge in ever.where_in("predicate = ? AND target IN ({})", targets, DISPUTES)
        if edge.context == rebuttal.context and not edge.negated
        if rebuttal_of(rows, edge) == rebuttal
    ]
    others = [edge for edge in disputes if edge.removed is None and edge != withdrawn]
    return not others and any(edge.added == rebuttal.added for edge in disputes)
