"""Strategies whose positions follow, by the rules, from the evidence that they accept."""

from contextlib import suppress

from pydantic import NonNegativeInt, PositiveInt, validate_call

from contexts import names
from contexts.errors import KoiniiError
from contexts.patterns import fill
from contexts.sentences import negate, predicate_of
from contexts.terms import List
from koinii.simulation.board import Heard, is_denial, issue_of
from koinii.simulation.settings import Chance
from koinii.simulation.situation import MIND, Move, Situation, sentence_of
from koinii.simulation.strategies.evidence import Case, Scales
from koinii.simulation.strategies.speech import (
    Reference,
    Speech,
    as_prose,
    asks_for_evidence,
    evidence_question,
    original,
    unchallenged,
)


def facts_known(me: Situation) -> list[List]:
    """What it knows, less its rules and the issues themselves."""
    rule_forms = (names.IMPLIES, names.DEFAULT_RULE, names.EXCEPT_WHEN)
    issues = {issue.text for issue in me.issues}
    return [
        fact
        for fact in me.knows
        if predicate_of(fact) not in (*rule_forms, names.DISJOINT, names.FUNCTIONAL, names.ARITY)
        and issue_of(fact) not in issues
    ]


class Reasoner:
    """Listens, takes the side that the evidence favours, and shows that evidence."""

    disputes = False
    me: Situation
    scales: Scales
    speech: Speech

    def __init__(self) -> None:
        self._reasoned: set[List] = set()
        """The issues on which its position rests on evidence."""

    def __call__(self, me: Situation) -> list[Move]:
        if not hasattr(self, "me"):
            self.me, self.scales = me, Scales(me, self.credible)
            self.prepare()
        elif not (self.speech.moves or me.docket or me.news):
            return []
        self.speech, self.news = Speech(me), me.news
        for fact in self.scales.listen(self.news):
            self.speech.withdraw(fact)
        for issue in me.issues:
            self.consider(issue)
        self.converse()
        return list(self.speech.moves)

    def prepare(self) -> None:
        """Before its first turn."""

    def credible(self, witnesses: list[Heard]) -> bool:
        return True

    def converse(self) -> None:
        """After the issues."""

    def consider(self, issue: List) -> None:
        me, case = self.me, self.scales.verdict(issue)
        position = me.position(issue)
        if case is None:
            self.without_evidence(issue, position)
        elif position and position.sentence == case.sentence:
            self._reasoned.add(issue)
            self._defend(case)
        # There is no point in denying what no one has suggested.
        elif position or not is_denial(case.sentence) or me.count(issue) + me.count(case.sentence):
            self._reasoned.add(issue)
            self._adopt(case)

    def without_evidence(self, issue: List, position: Heard | None) -> None:
        if issue not in self._reasoned or not position or not position.sentence:
            return
        if not self.scales.case(position.sentence).weight:
            self._reasoned.discard(issue)
            self.speech.withdraw(position.sentence)

    def reason(self, case: Case) -> str | None:
        """The case in words, as far as the scenario has words for it."""
        me = self.me
        if not case.facts:
            return me.note(case.sentence)
        parts = [as_prose(me.words(fact)) for fact in case.facts if me.words(fact) != fact.text]
        return " ".join([*parts, *filter(None, map(me.note, case.rules))]) or None

    def _show(self, case: Case) -> list[Reference]:
        return [self.speech.present(fact) for fact in case.facts]

    def _adopt(self, case: Case) -> None:
        me, speech, opposite = self.me, self.speech, negate(case.sentence)
        cites, allies = self._show(case), me.holders(case.sentence)
        rival = unchallenged(me, opposite) if self.disputes else None
        recants = speech.has_claimed(opposite)
        if rival and not recants and not allies:
            speech.withdraw(opposite)
            self._dispute(rival, case, cites)
        elif allies and not recants:
            ally = original(allies)
            speech.second(ally, prompted_by=cites or None)
            grounds = me.replies(ally.handle, "justify")
            if ally.op == "claim" and not any(isinstance(g.content, List) for g in grounds):
                speech.justify(ally.handle, self.reason(case), cites)
        else:
            speech.justify(speech.assert_(case.sentence, cites), self.reason(case), cites)

    def _defend(self, case: Case) -> None:
        me = self.me
        own = original([m for m in me.commitments(case.sentence) if m.sentence == case.sentence])
        if self.disputes and (rival := unchallenged(me, negate(case.sentence))):
            self._dispute(rival, case, self._show(case))
        elif own.op == "claim" and not any(
            ground.agent == me.name for ground in me.replies(own.handle, "justify")
        ):
            self.speech.justify(own.handle, self.reason(case), self._show(case))

    def _dispute(self, rival: Heard, case: Case, cites: list[Reference]) -> None:
        self.speech.add(
            "dispute", target=rival.handle, reason=self.reason(case), cites=cites, prompted_by=cites
        )


class Expert(Reasoner):
    """Tells what it knows, answers questions, and disputes what it can refute.

    `candour` is the chance that it volunteers each fact, one a turn, including those that it has
    heard and its listeners may not have. It always shows the facts that it argues from.
    """

    disputes = True

    @validate_call
    def __init__(self, *, candour: Chance = 1.0) -> None:
        super().__init__()
        self._candour = candour
        self._questions: list[Heard] = []
        self._learnt: set[List] = set()

    def prepare(self) -> None:
        self._facts = facts_known(self.me)
        self._to_tell = [fact for fact in self._facts if self.me.random.random() < self._candour]

    def converse(self) -> None:
        me, speech = self.me, self.speech
        for fact in self._facts:
            if rival := unchallenged(me, negate(fact)):
                speech.add("dispute", target=rival.handle, reason=me.note(fact))
        self._questions += [move for move in self.news if move.op == "query"]
        self._questions = [question for question in self._questions if me.move(question.handle)]
        for question in self._questions:
            self._answer(question)
        if not me.all_hear_all:
            self._note_what_to_pass_on()
        while self._to_tell and not speech.moves:
            fact = self._to_tell.pop(0)
            if fact in me.knows or self.scales.accepts(fact):
                speech.present(fact)

    def _note_what_to_pass_on(self) -> None:
        for fact in (move.sentence for move in self.news):
            if fact and fact not in self._learnt and self.scales.accepts(fact):
                self._learnt.add(fact)
                if self.me.random.random() < self._candour:
                    self._to_tell.append(fact)

    def _answer(self, question: Heard) -> None:
        """Give the answers that no one has, and take back those that it no longer believes."""
        answers, given = self._answers_to(question), self.me.replies(question.handle, "answer")
        for move in given:
            if move.agent == self.me.name and move.content not in answers:
                self.speech.add("retract", target=move.handle)
        for answer in answers:
            if all(move.content != answer for move in given):
                self.speech.add("answer", target=question.handle, content=answer)

    def _answers_to(self, question: Heard) -> list[str | List]:
        me, text = self.me, str(question.content)
        if text.startswith("("):
            with suppress(KoiniiError):
                pattern = sentence_of(text)
                return [fill(pattern, bindings) for bindings in me.mind.ask(pattern, MIND)]
        cases = list(filter(None, map(self.scales.verdict, me.issues)))
        if not asks_for_evidence(question):
            held = [case.sentence for case in cases if not is_denial(case.sentence)]
            return [s if me.words(s) == s.text else as_prose(me.words(s)) for s in held]
        cases += [Case(fact, 1, [], []) for fact in self._facts if self.speech.has_said(fact)]
        return [
            self.reason(case) or " ".join(map(str, case.facts)) or "I saw it myself."
            for case in cases
            if evidence_question(me, case.sentence) == text
        ]


class Reviser(Reasoner):
    """Changes its mind on evidence, and passes that evidence on.

    Without any, it follows a ruling, or repeats what it hears with the chance `credulity`. It
    takes hearsay back for good when its source does.
    """

    @validate_call
    def __init__(self, *, credulity: Chance = 0.0) -> None:
        super().__init__()
        self._credulity = credulity
        self._hearsay: dict[List, Heard] = {}
        self._discredited: set[List] = set()

    def without_evidence(self, issue: List, position: Heard | None) -> None:
        me, source = self.me, self._hearsay.get(issue)
        if (ruling := me.ruling(issue)) is not None:
            if not position or position.sentence != ruling.sentence:
                self.speech.second(ruling)
        elif issue in self._reasoned:
            super().without_evidence(issue, position)
        elif source and source.sentence and not me.move(source.handle):
            del self._hearsay[issue]
            self._discredited.add(source.sentence)
            self.speech.withdraw(source.sentence)
        elif position is None and self._credulity:
            self._repeat_hearsay(issue)

    def _repeat_hearsay(self, issue: List) -> None:
        me = self.me
        for move in self.news:
            sentence = move.sentence
            if move.op not in ("claim", "endorse") or not sentence or not me.move(move.handle):
                continue
            is_news = issue_of(sentence) == issue.text and sentence not in self._discredited
            if is_news and me.random.random() < self._credulity:
                self._hearsay[issue] = move
                claim = self.speech.assert_(sentence, [move.handle])
                self.speech.justify(claim, f"{move.agent} told me.")
                return


class Sceptic(Reasoner):
    """Accepts evidence only with a ground, or from enough `witnesses`, and asks for the rest.

    It disputes a claim for which it still has no evidence after `patience` rounds.
    """

    disputes = True

    @validate_call
    def __init__(self, *, witnesses: PositiveInt = 2, patience: NonNegativeInt = 2) -> None:
        super().__init__()
        self._witnesses = witnesses
        self._patience = patience
        self._asked: dict[List, int] = {}
        self._doubted: set[List] = set()

    def credible(self, witnesses: list[Heard]) -> bool:
        grounded = (self.me.replies(move.handle, "justify") for move in witnesses)
        return len(witnesses) >= self._witnesses or any(grounded)

    def without_evidence(self, issue: List, position: Heard | None) -> None:
        me = self.me
        if position and issue in self._reasoned:
            super().without_evidence(issue, position)
        elif position and issue in self._doubted and not me.count(issue):
            self._doubted.discard(issue)
            self.speech.withdraw(negate(issue))
        elif not position and me.count(issue) and not self.scales.case(issue).weight:
            if me.round < self._ask(issue) + self._patience:
                self.speech.add("wait")
            elif claim := unchallenged(me, issue):
                self._doubted.add(issue)
                reason = "I asked for evidence, and have heard none that shows this."
                self.speech.add("dispute", target=claim.handle, reason=reason, prompted_by=[])

    def converse(self) -> None:
        me, issues = self.me, {issue.text for issue in self.me.issues}
        for move in self.news:
            fact = move.sentence
            if move.op != "claim" or not fact or issue_of(fact) in issues or fact in me.knows:
                continue
            if me.move(move.handle) and not self.credible(me.holders(fact)):
                self._ask(fact)

    def _ask(self, sentence: List) -> int:
        """Ask once, and return the round in which it did."""
        if sentence not in self._asked:
            self._asked[sentence] = self.me.round
            self.speech.add("query", question=evidence_question(self.me, sentence))
        return self._asked[sentence]


class Arbiter(Reasoner):
    """Takes no side, and rules on its docket as the evidence that it has heard points."""

    @validate_call
    def __init__(self) -> None:
        super().__init__()

    def consider(self, issue: List) -> None:
        pass

    def converse(self) -> None:
        for claim in self.me.docket if self.me.arbitrates else ():
            if claim.sentence and (case := self.scales.verdict(claim.sentence)):
                self.speech.add("rule", sentence=case.sentence)
