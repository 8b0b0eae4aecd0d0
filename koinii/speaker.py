"""Making moves. A `Speaker` has the owner's rights; `Agent` narrows them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Unpack

from contexts import names, retries
from contexts.checks import check_handle, not_found, require
from contexts.engine import Retraction
from contexts.errors import KoiniiError, excerpt
from contexts.identity import Identity, same_agent
from contexts.sentences import Literal, SentenceLike, as_term, negate
from contexts.sentex import DEFAULT, MONOTONIC, Sentex
from contexts.spans import ALWAYS
from contexts.terms import List, Symbol, Term, handle_term, to_term
from koinii import vocabulary
from koinii.conversation.rebuttals import made_by_a_dispute, rebuttal_of
from koinii.details import UNQUALIFIED, Details, Qualifiers, qualifiers_of

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_HEADS = {name: Symbol(name) for name in (*vocabulary.OP_OF, vocabulary.STATEMENT)}
_BALLOTS = {"for": vocabulary.VOTES_FOR, "against": vocabulary.VOTES_AGAINST}
_ERROR_ACTS = (vocabulary.NOT_UNDERSTOOD, vocabulary.REFUSE)


class Speaker:
    """One agent, writing in one context: by default its own. Each move is one commit.

    A *sentence* given as text is parsed. A *content* given as text stays text.
    """

    __slots__ = ("_context", "_engine", "_name", "kb")

    def __init__(self, kb: "KnowledgeBase", name: str | Symbol, context: str | None = None) -> None:
        self.kb = kb
        self._engine = kb.engine
        self._name = name
        self._context = context

    def claim(self, sentence: SentenceLike, **details: Unpack[Details]) -> int:
        """Assert a sentence, such as "(usesDatabase Prod Postgres)", and return its handle."""
        return self._move(details, self._claim, Literal(as_term(sentence)))

    def say(self, text: str, **details: Unpack[Details]) -> int:
        """Claim something in plain language: `(statement "…")`."""
        return self.claim(statement(text), **details)

    def query(self, question: Any, **details: Unpack[Details]) -> int:
        """Ask a question, which others answer by its handle."""
        return self._move(details, self._query, to_term(question))

    def answer(self, target: int, content: Any, **details: Unpack[Details]) -> int:
        """Answer the question at `target`."""
        return self._move(details, self._reply, vocabulary.ANSWERS, target, to_term(content))

    def endorse(self, target: int, **details: Unpack[Details]) -> int:
        """Stand behind `target`."""
        return self._move(details, self._reply, vocabulary.ENDORSES, target)

    def justify(self, target: int, ground: Any, **details: Unpack[Details]) -> int:
        """Give a reason for `target`: text, or a term that may cite claims with `koinii.cite`."""
        return self._move(details, self._reply, vocabulary.JUSTIFIES, target, to_term(ground))

    def dispute(self, target: int, reason: Any = None, **details: Unpack[Details]) -> int:
        """Claim the opposite of `target` and record the challenge, whose handle is returned.

        A `reason` is stored as a justification of that opposite claim, the rebuttal.
        """
        return self._move(details, self._dispute, target, to_term(reason))

    def not_understood(self, target: int, **details: Unpack[Details]) -> int:
        """Say that `target` made no sense. This outlives the target."""
        return self._move(details, self._reply, vocabulary.NOT_UNDERSTOOD, target)

    def refuse(self, target: int, **details: Unpack[Details]) -> int:
        """Decline to act on `target`. This outlives the target."""
        return self._move(details, self._reply, vocabulary.REFUSE, target)

    def vote(self, target: int, stance: str, **details: Unpack[Details]) -> int:
        """Vote "for" or "against" a claim. Voting both ways spoils the ballot."""
        if not isinstance(stance, str) or stance not in _BALLOTS:
            raise KoiniiError("bad-input", f'A stance is "for" or "against", not {stance!r}.')
        return self._move(details, self._reply, _BALLOTS[stance], target)

    def disregard(self, target: int, **details: Unpack[Details]) -> int:
        """Hide one's own statement, keeping its replies. Retracting the result shows it again."""
        return self._move(details, self._disregard, target)

    def revise(self, handle: int, sentence: SentenceLike, **details: Unpack[Details]) -> int:
        """Correct one's own claim. The old one goes, with its replies, and stays in history.

        The new claim keeps the old period unless `valid_from` or `valid_until` is given.
        """
        bounds = "valid_from" in details, "valid_until" in details
        return self._move(details, self._revise, handle, Literal(as_term(sentence)), bounds)

    def retract(self, handle: int) -> Retraction:
        """Withdraw one's own move. The result lists all that went with it."""
        with self._writing():
            who = self._identify()
            return self._report(self._engine.retract(self._own(who, handle), who.name))

    def withdraw_dispute(self, handle: int) -> Retraction:
        """Take back a dispute and its rebuttal, given the dispute or what it disputes.

        The rebuttal stays if it was first claimed on its own, or serves another of one's disputes.
        """
        with self._writing():
            who = self._identify()
            view = self._engine.present
            edge = self._own_dispute(who, handle)
            going = [] if edge.removed else [edge]
            rebuttal = rebuttal_of(view.rows, edge)
            if rebuttal and rebuttal.stated and made_by_a_dispute(view.rows, rebuttal, edge):
                going.append(rebuttal)
            if not going:
                require(view, edge.handle)
            return self._report(self._engine.retract_all(going, who.name))

    # What `Agent` narrows

    def _writing(self) -> AbstractContextManager[None]:
        return self._engine.writing

    def _identify(self) -> Identity:
        return self.kb.directory.enrol(self._name)

    def _sees(self, context: str) -> bool:
        return not context.startswith(names.RECORDS_PREFIX)

    def _permit_claim(self, literal: Literal) -> Literal:
        return literal

    def _permit_content(self, content: Term) -> None:
        pass

    def _permit_rebuttal(self, rebuttal: Literal) -> Literal:
        return rebuttal

    def _is_own(self, who: Identity, sentex: Sentex) -> bool:
        return same_agent(sentex.creator, who.name)

    def _report(self, retraction: Retraction) -> Retraction:
        return retraction

    # The moves themselves, inside their transaction

    def _move(self, details: Details, make: Callable[..., int], *arguments: Any) -> int:
        with self._writing():
            who = self._identify()
            context = self._context or who.home
            if not details:
                return make(who, context, UNQUALIFIED, *arguments)
            how = qualifiers_of(details)
            return retries.once(
                self._engine.journal,
                f"agent {who.key}",
                details.get("key"),
                (make.__name__, context, how, arguments),
                lambda: make(who, context, how, *arguments),
            )

    def _claim(self, who: Identity, context: str, how: Qualifiers, literal: Literal) -> int:
        return self._engine.assert_(self._permit_claim(literal), context, who.name, DEFAULT, *how)

    def _query(self, who: Identity, context: str, how: Qualifiers, question: Term) -> int:
        self._permit_content(question)
        literal = Literal(List((_HEADS[vocabulary.QUERIES], who.term, question)))
        return self._engine.assert_(literal, context, who.name, DEFAULT, *how)

    def _reply(
        self, who: Identity, context: str, how: Qualifiers, act: str, handle: int, *content: Term
    ) -> int:
        if type(handle) is not int:
            handle = check_handle(handle)
        outline = self._engine.rows.outline(handle)
        if outline is None or not self._sees(outline[0]):
            self._target(handle, removed=act in _ERROR_ACTS)
        if act == vocabulary.ANSWERS and (outline is None or outline[1] != vocabulary.QUERIES):
            raise KoiniiError(
                "not-a-question",
                f"Handle {handle} is {excerpt(self._target(handle).text)}, not a question; "
                "endorse, dispute or justify it instead.",
            )
        if content:
            self._permit_content(content[0])
        literal = Literal(List((_HEADS[act], who.term, *content, handle_term(handle))))
        return self._engine.assert_(
            literal, context, who.name, DEFAULT, how.period, how.confidence, checked=handle
        )

    def _dispute(
        self, who: Identity, context: str, how: Qualifiers, handle: int, reason: Term
    ) -> int:
        target = self._target(handle)
        opposite = self._permit_rebuttal(Literal(negate(target.sentence)))
        period = target.period if how.period is ALWAYS else how.period
        rebuttal = self._restate(target, opposite, who, context, Qualifiers(period, how.confidence))
        edge = self._reply(who, context, how, vocabulary.DISPUTES, target.handle)
        if reason is not None:
            self._reply(who, context, UNQUALIFIED, vocabulary.JUSTIFIES, rebuttal, reason)
        return edge

    def _disregard(self, who: Identity, context: str, how: Qualifiers, handle: int) -> int:
        target = self._own(who, handle, "not-own-statement")
        literal = Literal(List((_HEADS[names.EXCEPT], handle_term(target.handle))))
        return self._engine.assert_(literal, context, who.name, MONOTONIC, *how)

    def _revise(
        self,
        who: Identity,
        _context: str,
        how: Qualifiers,
        handle: int,
        literal: Literal,
        bounds_given: tuple[bool, bool],
    ) -> int:
        old = self._own(who, handle)
        if old.predicate in vocabulary.OP_OF and not old.negated:
            raise KoiniiError(
                "not-a-claim",
                f"Handle {old.handle} is {excerpt(old.text)}, not a claim; retract it and make "
                "the move again.",
            )
        start, end = (
            given if is_given else kept
            for given, kept, is_given in zip(how.period, old.period, bounds_given, strict=True)
        )
        if start >= end:
            raise KoiniiError(
                "bad-period", "With the old claim's other bound, the period is empty."
            )
        how = how._replace(period=ALWAYS if (start, end) == ALWAYS else (start, end))
        if literal.text == old.text and how.period == old.period:
            return self._claim(who, old.context, how, literal)
        # Checked before the old claim goes, so that it may be cited; stored after, since a
        # functional slot has no room for both.
        literal = self._permit_claim(literal)
        self._engine.retract(old, who.name, "superseded")
        new = self._restate(old, literal, who, old.context, how)
        if new != old.handle:
            link = List((_HEADS[vocabulary.SUPERSEDES], handle_term(new), handle_term(old.handle)))
            self._engine.assert_(Literal(link), old.context, who.name)
        return new

    def _restate(
        self, source: Sentex, literal: Literal, who: Identity, context: str, how: Qualifiers
    ) -> int:
        """Claim something that gives away what `source` says."""
        earlier = self._engine.journal.last_handle
        handle = self._engine.assert_(literal, context, who.name, DEFAULT, *how)
        self._engine.quote(handle, source.handle, if_after=earlier)
        return handle

    def _target(self, handle: int, *, removed: bool = False) -> Sentex:
        view = self._engine.present
        sentex = require(view, handle, removed=True)
        # What is in another channel looks absent.
        if not self._sees(sentex.context):
            raise not_found(sentex.handle)
        return sentex if removed or sentex.removed is None else require(view, handle)

    def _own(self, who: Identity, handle: int, code: str = "not-own-move") -> Sentex:
        sentex = self._target(handle)
        if not self._is_own(who, sentex):
            raise KoiniiError(
                code,
                f"Handle {sentex.handle} is {sentex.creator or 'no agent'}'s, not {who.name}'s; "
                "dispute it instead.",
            )
        return sentex

    def _own_dispute(self, who: Identity, handle: int) -> Sentex:
        named = self._target(check_handle(handle), removed=True)
        on_it = self._engine.rows.replies(vocabulary.DISPUTES, named.handle)
        for edge in (named, *on_it):
            if edge.text.startswith("(disputes ") and self._is_own(who, edge):
                return edge
        raise KoiniiError(
            "not-own-move", f"Handle {named.handle} is not a dispute by {who.name}, nor its target."
        )


def statement(text: str) -> List:
    """`(statement "…")`: a claim in plain language."""
    if not isinstance(text, str) or not text.strip():
        raise KoiniiError("bad-input", f"A statement is some text, not {excerpt(repr(text))}.")
    return List((_HEADS[vocabulary.STATEMENT], text))


def cite(*handles: int) -> List:
    """A ground that rests on other moves, and goes when any of them does.

    One handle gives `(sentexHandle 7)`; several give `(because (sentexHandle 7) …)`.
    """
    cited = [List((Symbol("sentexHandle"), check_handle(handle))) for handle in handles]
    if not cited or not all(term.handles for term in cited):
        raise KoiniiError("bad-input", "cite takes one or more handles, which count from 1.")
    return cited[0] if len(cited) == 1 else List((Symbol("because"), *cited))
