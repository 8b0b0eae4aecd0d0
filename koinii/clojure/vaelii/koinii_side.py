"""A Koinii knowledge base as one side of a transfer."""

from collections import Counter
from collections.abc import Callable
from functools import cache

import koinii
from contexts import names
from contexts.clashes import literal_of
from contexts.errors import KoiniiError
from contexts.identity import THE_MAJORITY, agent_key
from contexts.instants import to_iso
from contexts.sentex import STRENGTHS, Sentex
from contexts.spans import contains
from contexts.terms import List, Symbol
from koinii.adjudication.marks import record
from koinii.clojure.vaelii.sides import Held, Holdings, Qualities, pair_of, without_wrapper
from koinii.knowledge_base import KnowledgeBase
from koinii.vocabulary import RULING

_STAND_INS = names.RECORDS_PREFIX + "Vaelii"


class KoiniiSide:
    name = "Koinii"

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._engine = kb.engine
        self.staying: Counter[str] = Counter()
        """What the last `holdings` passed over, by kind."""

    def holdings(self) -> Holdings:
        held: Holdings = {}
        self.staying.clear()
        with self._engine.reading:
            now, members, rulings = self._engine.now(), self._members(), []
            for sentex in self._engine.rows.scan():
                if sentex.removed is not None:
                    self.staying.update(["retracted moves"] * sentex.is_move)
                elif sentex.context.startswith(names.RECORDS_PREFIX):
                    self.staying["KIP and other records"] += 1
                elif sentex.context == names.ADJUDICATION and sentex.predicate == RULING:
                    rulings.append(sentex.sentence.handles)
                else:
                    held[sentex.handle] = _held(sentex, now, held)
                    held[sentex.handle].member = members.get(sentex.text)
        for ruling, *sides in rulings:
            if ruling in held and len(sides) == 2:
                held[ruling].rules_on += (pair_of(*sides),)
        return held

    def _members(self) -> dict[str, str]:
        """By the edge that lets a channel see an agent, that agent."""
        directory = self._kb.directory
        return {
            f"({names.GENL_CX} {channel} {context})": agent.name
            for channel in directory.channels()
            for agent, context in directory.members(channel)
        }

    def find(self, sentence: List, context: str) -> int | None:
        literal, now = literal_of(without_wrapper(sentence)), self._engine.now()
        with self._engine.reading:
            stored = self._engine.rows.with_key(literal.key, literal.negated)
        here = [sentex for sentex in stored if sentex.context == context]
        return max(here, key=lambda sentex: sentex.holds_at(now)).handle if here else None

    def store(self, held: Held, sentence: List) -> int:
        with self._engine.writing:
            if held.member is not None:
                channel, context = map(str, sentence.items[1:])
                self._enrol(held, held.member, context, channel)
            elif held.creator and held.context == "Cx" + agent_key(held.creator):
                self._enrol(held, held.creator, held.context)
            return self._kb.assert_(
                sentence,
                held.context,
                held.creator,
                held.stated or "default",
                **held.qualities._asdict(),
            )

    def _enrol(self, held: Held, name: str, context: str, channel: str | None = None) -> None:
        """Record whose context it is, and in which channel, so that joining finds it again."""
        directory = self._kb.directory
        if channel is not None:
            directory.open_channel(names.context_name(channel))
        agent = THE_MAJORITY if context == THE_MAJORITY.home else directory.enrol(name)
        if channel is not None and directory.seat(agent, channel) is None:
            directory.take_seat(agent, channel, share=context == agent.home)
        owner = directory.owner(context)
        if owner is not None and owner != agent.key:
            raise KoiniiError("naming", f"{context} belongs to {owner} here, not to {name}.")
        if owner is None and agent is not THE_MAJORITY:
            held.caveat = f"{context} has other uses, so {name} will speak in {agent.home}."

    def spend_handle(self) -> int:
        with self._engine.writing:
            handle = self._engine.add_record(List((Symbol("goneFromVaelii"),)), _STAND_INS)
            self._engine.remove([handle], None, "retracted")
        return handle

    def mark_ruling(self, handle: int, pair: tuple[int, int]) -> None:
        with self._engine.writing:
            record(self._engine, RULING, handle, *pair)

    def in_one_batch(self, work: Callable[[], object]) -> None:
        with self._engine.writing:
            work()


@cache
def _vocabulary() -> frozenset[tuple[str, str]]:
    with koinii.open() as new, new.engine.reading:
        return frozenset((sentex.text, sentex.context) for sentex in new.engine.rows.scan())


def _held(sentex: Sentex, now: int, earlier: Holdings) -> Held:
    start, end = (to_iso(t) if t else None for t in (sentex.valid_from, sentex.valid_until))
    believed, monotonic = (contains(spans, now) for spans in sentex.label)
    # A claim that a KIP Assertion holds up has a creator, and nothing in Vaelii would derive it.
    supported = not sentex.stated and sentex.creator is not None and sentex.believed
    held = Held(
        sentex.handle,
        _as_written(sentex, earlier),
        sentex.context,
        sentex.creator,
        stated=STRENGTHS[sentex.stated or supported],
        believed=STRENGTHS[believed + monotonic],
        built_in=(sentex.text, sentex.context) in _vocabulary(),
        qualities=Qualities(sentex.confidence, start, end),
        created_ms=sentex.created // 1000,
    )
    if held.stated is None:
        return held
    if sentex.context == names.ADJUDICATION:
        held.obstacle = "Vaelii keeps its own marks on disputes."
    elif not contains(sentex.period, now) or (supported and not believed):
        held.obstacle = "It does not hold now, and Vaelii would believe it at all times."
    elif start or end:
        held.caveat = "Vaelii believes it at all times; its period is only in the provenance."
    return held


def _as_written(sentex: Sentex, earlier: Holdings) -> List:
    sentence = sentex.sentence
    if sentex.defeasible:
        return List((Symbol(names.DEFAULT_RULE), sentence))
    if sentex.predicate == names.EXCEPT_WHEN and sentence.handles[-1] in earlier:
        return List((*sentence.items[:2], earlier[sentence.handles[-1]].sentence))
    return sentence
