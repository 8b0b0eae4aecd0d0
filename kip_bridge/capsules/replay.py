"""Making a Capsule's moves again, under new handles, each paired with its imported Assertion."""

from collections.abc import Mapping
from contextlib import suppress

from contexts import names
from contexts.access.grants import set_level
from contexts.access.permissions import LEVELS
from contexts.errors import KoiniiError
from contexts.identity import Identity, agent_key
from contexts.instants import to_period
from contexts.reader import read
from contexts.sentences import Literal, digest, negate
from contexts.sentex import DEFAULT, MONOTONIC, Sentex
from contexts.spans import NEVER
from contexts.terms import Collection, List, Symbol, Term, handle_of, handle_term, show
from kip_bridge.bridge.bridge import Bridge
from kip_bridge.bridge.pairs import ENDORSEMENT, MOVE, SOURCE, source_of
from kip_bridge.bridge.predicates import ACTS, DISPUTES, ENDORSES, RESERVED, STATEMENT
from kip_bridge.capsules.arrival import raised_classification
from kip_bridge.capsules.cast import Cast
from kip_bridge.capsules.identity import Identities, short_digest
from kip_bridge.capsules.ledger import Entry, Source
from kip_bridge.capsules.moves import stands
from kip_bridge.capsules.references import invalid
from kip_bridge.capsules.transaction import ImportTransaction
from kip_bridge.schema import STATEMENT_TYPE
from kip_bridge.schema.values import Json
from kip_bridge.store.elements import Element, state_of, status_of

_SOURCE_HANDLE = Symbol("sourceHandle")
_LONGEST_NAME = 200


def _ledger_name(handle: int) -> str:
    return f" {handle}"


class Replay:
    def __init__(
        self,
        tx: ImportTransaction,
        bridge: Bridge,
        conversation: Json,
        identities: Identities,
        source: Source,
        cast: Cast,
        *,
        own: bool,
    ) -> None:
        self._tx, self._bridge, self._engine = tx, bridge, tx.space.engine
        self._conversation, self._identities, self._cast = conversation, identities, cast
        self._own = own
        self._literals = {move["handle"]: _read(move) for move in conversation["moves"]}
        named = {h for literal in self._literals.values() for h in literal.positive.handles}
        named.update(self._literals, conversation["withdrawn"])
        self._known = source.entries(list(map(_ledger_name, named)))
        self._actors = {agent_key(name): name for name in conversation["agents"]}
        self._speakers: dict[str, Identity] = {}
        self._reworded: dict[str, tuple[List, int]] = {}
        self._archived: dict[int, str] = {}
        self.handles: dict[int, int] = {}
        """From each handle at the source to the one here."""
        self.entries: dict[str, Entry] = {}
        self.made = self.left_out = 0

    def run(self) -> None:
        """Call it when the drafts are complete, and before they are written."""
        self._withdraw()
        for move in sorted(self._conversation["moves"], key=lambda move: move["handle"]):
            self._replay(move)

    def hide_archived(self) -> None:
        """Call it once the drafts are written."""
        engine = self._engine
        for handle, assertion_id in self._archived.items():
            record, move = self._tx.unrestricted().record_of(assertion_id), engine.rows.get(handle)
            if record and move:
                engine.supports.add_direct(handle, record, NEVER)
                engine.withdraw([move], move.creator, "retracted")

    def _withdraw(self) -> None:
        """This comes first, since what was taken back may have been said again as a new move."""
        engine, pairs, conversation = self._engine, self._bridge.pairs, self._conversation
        ending = {
            int(entry.local_id): "retracted"
            for handle in conversation["withdrawn"]
            for entry in self._known.get(_ledger_name(handle), ())[-1:]
            if not pairs.of_sentex(int(entry.local_id))
        }
        for element in self._tx.snapshot.get_many(self._identities.later_copies):
            draft = self._tx.need(element["id"])
            if "stance" in draft and stands(element) and not stands(draft):
                ending[source_of(draft) or 0] = str(status_of(draft))
        for move in conversation["moves"] if ending else ():
            for entry in self._known.get(_ledger_name(move["handle"]), ()):
                ending.pop(int(entry.local_id), None)
        for handle, removal in sorted(ending.items()):
            if (sentex := engine.rows.get(handle)) and sentex.stated:
                engine.withdraw([sentex], sentex.creator, removal)

    def _replay(self, move: Json) -> None:
        birth = short_digest(move["sentence"], move.get("agent"), move["context"])
        earlier = self._earlier(move, birth)
        if earlier is None and self._is_here(move):
            self.handles[move["handle"]] = move["handle"]
            return
        assertion_id = self._identities.ids.get(move.get("assertion", ""))
        assertion = self._tx.get(assertion_id) if assertion_id else None
        paired = assertion is not None and source_of(assertion) is not None
        if earlier:
            self.handles[move["handle"]] = earlier.handle
            if earlier.removed or assertion is None or paired:
                return
        if assertion_id and (assertion_id not in self._identities.copies or paired):
            return
        if self._would_pass_for_local(move):
            self.left_out += 1
            return
        agent = self._speaker(move["agent"]) if "agent" in move else None
        literal = None if assertion and not stands(assertion) else self._literal(move, agent)
        if literal is None or (assertion_id and assertion is None):
            self.left_out += 1
            return
        handle = self._make(move, literal, agent, earlier)
        if not earlier:
            self.made += 1
            self.handles[move["handle"]] = handle
            self.entries[_ledger_name(move["handle"])] = Entry(str(handle), birth)
        if assertion:
            self._pair(assertion["id"], handle, literal)
        said = self._literals[move["handle"]].positive
        self._reworded.setdefault(said.text, (literal.positive, handle))

    def _earlier(self, move: Json, birth: str) -> Sentex | None:
        rows = self._engine.rows
        for entry in self._known.get(_ledger_name(move["handle"]), ()):
            if entry.birth == birth:
                return rows.ever(int(entry.local_id))
        return None

    def _is_here(self, move: Json) -> bool:
        """Whether the move was made in this very knowledge base."""
        same = self._engine.rows.ever(move["handle"]) if self._own else None
        return same is not None and (same.text, same.context) == (move["sentence"], move["context"])

    def _would_pass_for_local(self, move: Json) -> bool:
        """As the owner's fact in a principal's channel, or as the move of an agent here."""
        if "agent" not in move:
            return self._tx.principal.gate is not None
        actor = self._conversation["agents"][move["agent"]]
        return self._identities.is_own(actor) and not self._cast.restoring

    def _make(
        self, move: Json, literal: Literal, agent: Identity | None, earlier: Sentex | None
    ) -> int:
        engine, channels = self._engine, self._conversation["channels"].get(move["context"], [])
        handle = engine.assert_(
            literal,
            earlier.context if earlier else self._cast.context(agent, channels),
            agent.name if agent else None,
            MONOTONIC if literal.predicate == names.EXCEPT else DEFAULT,
            to_period(move.get("valid_from"), move.get("valid_until")),
            move.get("confidence"),
        )
        for quoted in move.get("quotes", ()):
            if self.handles.get(quoted, handle) < handle:
                engine.quote(handle, self.handles[quoted])
        if not earlier and (label := raised_classification(move.get("classification"))):
            set_level(engine.journal, handle, LEVELS.index(label), None)
        return handle

    def _pair(self, assertion_id: str, handle: int, literal: Literal) -> None:
        tx, pairs = self._tx, self._bridge.pairs
        for pair in pairs.of_sentex(handle):
            # The move goes on under this Assertion, so the end of the last one must not end it.
            if pair.assertion in self._identities.later_copies:
                tx.edit(pair.assertion)["_system"].pop(SOURCE, None)
        assertion = tx.edit(assertion_id)
        assertion["_system"][SOURCE] = handle
        if state_of(assertion) != "active":
            self._archived[handle] = assertion_id
        if not tx.is_new(assertion_id):
            # It becomes a mirror, which supports nothing.
            record = tx.unrestricted().record_of(assertion_id)
            if record and (backed := pairs.backed_by(assertion_id, record)):
                self._engine.withdraw_supports(backed[0], [record])
            pairs.forget([assertion_id])
        endorses = literal.predicate == ENDORSES and not literal.negated
        pairs.add(assertion, handle, ENDORSEMENT if endorses else MOVE)
        proposition = assertion["proposition"]["id"]
        if tx.is_new(proposition) and not endorses:
            tx.edit(proposition)["_system"].setdefault(SOURCE, handle)

    def _speaker(self, name: str) -> Identity:
        if name not in self._speakers:
            concept_id = self._identities.ids[self._conversation["agents"][name]]
            self._speakers[name] = self._cast.agent(name, concept_id)
        return self._speakers[name]

    def _literal(self, move: Json, agent: Identity | None) -> Literal | None:
        """The sentence as it may be said here. None if it names a move that is not here."""
        said = self._literals[move["handle"]]
        positive, predicate = said.positive, said.predicate
        targets = [self._target(handle) for handle in positive.handles]
        if agent and "assertion" not in move and (said.negated or predicate != DISPUTES):
            raise invalid(f"move {move['handle']} has an agent but no Assertion")
        speaker = self._actor_in(said, agent) if predicate in ACTS and len(positive) > 2 else None
        items: list[Term]
        if predicate in RESERVED and not speaker and not _hides_own(said, agent, targets):
            # Rules, declarations and records would govern this knowledge base. They are quoted.
            items = [Symbol(STATEMENT), show(_with_handles(positive, {}))]
        elif all(targets) or said.negated:
            items = [_with_handles(item, self.handles) for item in positive.items]
            items[1:2] = [speaker.term] if speaker else items[1:2]
        else:
            return None
        return Literal(negate(List(items)) if said.negated else List(items))

    def _actor_in(self, act: Literal, agent: Identity | None) -> Identity | None:
        """An act is its speaker's, whoever it names. The denial of one names the other's."""
        if not act.negated:
            return agent
        name = self._actors.get(agent_key(str(act.positive.items[1])))
        return self._speaker(name) if name else None

    def _target(self, handle: int) -> Sentex | None:
        if handle not in self.handles:
            for entry in self._known.get(_ledger_name(handle), ())[-1:]:
                self.handles[handle] = int(entry.local_id)
        return self._engine.rows.get(self.handles.get(handle, 0))

    def reword(self, concept: Element) -> None:
        """Make a Statement say what its move now says."""
        text = concept.get("attributes", {}).get("sentence")
        if isinstance(text, str) and text in self._reworded:
            sentence, concept["_system"][SOURCE] = self._reworded[text]
            _set_sentence(concept, sentence)


def detach_handles(concept: Element) -> None:
    """The handles of the source must not seem to name moves here."""
    text = concept.get("attributes", {}).get("sentence")
    if isinstance(text, str) and "(sentexHandle " in text and source_of(concept) is None:
        with suppress(KoiniiError):
            _set_sentence(concept, _with_handles(read(text), {}))


def is_statement(element: Element) -> bool:
    return element.get("schema_ref") == STATEMENT_TYPE


def _set_sentence(concept: Element, term: Term) -> None:
    text, attributes = show(term), concept["attributes"]
    if text != attributes["sentence"]:
        concept.update(key=digest(text), name=text[:_LONGEST_NAME])
        attributes["sentence"] = text


def _read(move: Json) -> Literal:
    try:
        return Literal(read(move["sentence"]))
    except KoiniiError as error:
        raise invalid(f"move {move['handle']} cannot be read ({error.message})") from None


def _hides_own(said: Literal, agent: Identity | None, targets: list[Sentex | None]) -> bool:
    hides = said.predicate == names.EXCEPT and not said.negated and len(targets) == 1
    return hides and agent is not None and all(t and t.creator == agent.name for t in targets)


def _with_handles(term: Term, handles: Mapping[int, int]) -> Term:
    if not isinstance(term, Collection) or not term.handles:
        return term
    if (handle := handle_of(term)) is None:
        return term.with_items(_with_handles(item, handles) for item in term.items)
    return handle_term(handles[handle]) if handle in handles else List((_SOURCE_HANDLE, handle))
