"""What a KIP purge erases on the side of speech acts."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from contexts.engine import Engine
from contexts.purge import purge
from contexts.sentex import Sentex
from kip_bridge.bridge import dependants
from kip_bridge.bridge.actors import Actors
from kip_bridge.bridge.pairs import KIP, Pairs, source_of
from kip_bridge.bridge.sentences import Sentences
from kip_bridge.bridge.symbols import Symbols
from kip_bridge.errors import KipError
from kip_bridge.kml.purge import POLICIES, check_not_held, purge_elements
from kip_bridge.schema import STATEMENT_TYPE
from kip_bridge.store.changes import Change
from kip_bridge.store.elements import Element, references_of, state_of, status_of
from kip_bridge.store.transaction import Transaction

DENY, TOMBSTONE, CASCADE = POLICIES
_LEFT_OVER = "left over"
"""Stands for the policy of a mirrored element that goes because nothing needs it any more."""

_Sentexes = dict[int, Sentex]


def _by_handle(sentexes: Iterable[Sentex]) -> _Sentexes:
    return {sentex.handle: sentex for sentex in sentexes}


def _of_kind(elements: list[Element], kind: str) -> list[str]:
    return [element["id"] for element in elements if element["kind"] == kind]


class Purging:
    def __init__(
        self, engine: Engine, pairs: Pairs, symbols: Symbols, actors: Actors, sentences: Sentences
    ) -> None:
        self._engine = engine
        self._pairs = pairs
        self._symbols = symbols
        self._actors = actors
        self._sentences = sentences

    def follow(self, tx: Transaction, changes: list[Change]) -> None:
        """Take in one statement's purges, or refuse them."""
        by_policy, backing = defaultdict(list), []
        for change in changes:
            stub, record = change.after.element, change.before and change.before.record
            if record and stub["kind"] == "assertion":
                backing.append((self._pairs.backed_by(stub["id"], record), record))
            # One that is made and purged in a single statement has no earlier version.
            last = change.before.element if change.before else stub
            by_policy[tx.purge_policies.get(stub["id"], CASCADE)].append(last)
        for policy in (CASCADE, TOMBSTONE, DENY):
            if policy in by_policy:
                self._purge(tx, by_policy[policy], policy)
        elements = [element for group in by_policy.values() for element in group]
        for concept_id in _of_kind(elements, "concept"):
            self._forget_names(concept_id, tx.principal.id)
        with tx.as_owner():
            self._purge_left_overs(tx, elements)
        for backed, record in backing:
            if backed:
                self._engine.withdraw_supports(backed[0], [record], tx.principal.id)

    def _purge(self, tx: Transaction, elements: list[Element], policy: str) -> None:
        engine, rows = self._engine, dependants.all_time(self._engine)
        own, repeating = self._own_sentexes(elements), self._repeating(tx, elements)
        self._pairs.forget(_of_kind(elements, "assertion"))
        # A claim stays while another Assertion has it, unless its very words are to go.
        worded = self._worded(tx, elements)
        doomed = {h: s for h, s in own.items() if not self._pairs.of_sentex(h)} | worded
        losing = [s.handle for s in own.values() if s.handle not in doomed and self._falls(s, tx)]
        repeating = {h: s for h, s in repeating.items() if h not in doomed}
        if policy == DENY:
            self._refuse_if_referenced(doomed, losing, repeating)
        doomed |= repeating
        concluded: _Sentexes = {}
        wave = list(doomed)
        while wave:
            replies = dependants.replies_to(rows, wave)
            found = [] if policy == DENY else dependants.rebuttals_in(rows, replies)
            found += replies if policy == CASCADE else []
            derived = _by_handle(dependants.conclusions_from(engine, wave))
            wave = list((_by_handle(found).keys() | derived) - doomed.keys() - concluded.keys())
            doomed |= _by_handle(found)
            concluded |= derived
        engine.remove(doomed, tx.principal.id, "purged")
        # A conclusion that also follows from something else is not this purge's to erase.
        erased = doomed.keys() | (concluded.keys() - engine.rows.many(concluded).keys())
        self._end_assertions(tx, erased, policy)
        if erased:
            purge(engine, erased, tx.principal.id)
        # A move that stays would be mirrored again, though its mirror was purged.
        mirrored = {source_of(each) for each in elements if status_of(each) == "active"}
        left = engine.rows.many(handle for handle in own.keys() - erased if handle in mirrored)
        if moves := [move for move in left.values() if move.stated]:
            engine.withdraw(moves, tx.principal.id, "retracted")

    def _own_sentexes(self, elements: list[Element]) -> _Sentexes:
        pairs = map(self._pairs.of_assertion, _of_kind(elements, "assertion"))
        return self._engine.rows.many((pair.sentex for pair in pairs if pair), removed=True)

    def _worded(self, tx: Transaction, elements: list[Element]) -> _Sentexes:
        """The sentexes of the Assertions that outlive their Proposition, or one of its ends."""
        ids, concepts = _of_kind(elements, "proposition"), _of_kind(elements, "concept")
        for end in ("subject", "object") if concepts else ():
            ids += [p["id"] for p in tx.unrestricted().select("proposition", {}, end, concepts)]
        pairs = self._pairs.of_propositions(ids)
        return self._engine.rows.many((pair.sentex for pair in pairs), removed=True)

    def _repeating(self, tx: Transaction, elements: list[Element]) -> _Sentexes:
        """Every sentex with a purged Proposition's sentence or a purged Concept's names."""
        rows, found = dependants.all_time(self._engine), []
        for element in elements:
            if "predicate_ref" in element:
                key = self._sentences.literal_for(tx.schema, element, True).key
                for sentex in rows.with_key(key, False) + rows.with_key(key, True):
                    pairs = self._pairs.of_sentex(sentex.handle)
                    if all(pair.proposition == element["id"] for pair in pairs):
                        found.append(sentex)
        names = {name for each in elements if (name := self._symbols.name_of(each["id"]))}
        for sentexes in dependants.using_symbols(self._engine, names).values():
            found += sentexes
        made = [
            n for each in _of_kind(elements, "concept") for n in self._actors.names_made_for(each)
        ]
        found += [s for s in dependants.spelling_out(self._engine, made) if s.is_move]
        return _by_handle(found)

    def _falls(self, claim: Sentex, tx: Transaction) -> bool:
        """Whether a claim that is not to be erased loses the last Assertion that holds it."""
        everything = tx.unrestricted()
        others = everything.get_many([p.assertion for p in self._pairs.of_sentex(claim.handle)])
        return claim.removed is None and "active" not in map(status_of, others)

    def _refuse_if_referenced(
        self, doomed: _Sentexes, losing: list[int], others: _Sentexes
    ) -> None:
        rows, going = dependants.all_time(self._engine), [*doomed, *losing]
        replies = dependants.replies_to(rows, going)
        found = replies + dependants.rebuttals_in(rows, replies)
        found += dependants.conclusions_from(self._engine, going) if going else []
        if any(s.removed is None and s.handle not in doomed for s in found) or any(
            s.removed is None or self._pairs.of_sentex(h) for h, s in others.items()
        ):
            raise KipError(
                "PurgeDenied",
                "What is to be purged is still referenced by a reply, rebuttal, conclusion or "
                f'other move; retract that, or use REFERENCE POLICY "{CASCADE}".',
            )

    def _end_assertions(self, tx: Transaction, erased: Iterable[int], policy: str) -> None:
        """Those that are left without a sentex follow it as the policy says."""
        pairs = [pair for handle in erased for pair in self._pairs.of_sentex(handle)]
        self._pairs.forget(pair.assertion for pair in pairs)
        going = []
        for pair in pairs:
            if tx.get(pair.assertion) is None:
                raise KipError("PurgeDenied", "What is to be purged is still referenced.")
            check_not_held(tx, pair.assertion)
            ends = map(tx.get, (pair.assertion, pair.proposition))
            if policy == CASCADE or (pair.origin != KIP and _has_statement(tx, pair.proposition)):
                going.append(pair.assertion)
            elif all(element and state_of(element) == "active" for element in ends):
                tx.edit(pair.assertion)["_system"]["state"] = "tombstoned"
        purge_elements(tx, going, policy)

    def _forget_names(self, concept_id: str, by: str) -> None:
        if name := self._symbols.name_of(concept_id):
            self._symbols.erase(concept_id, name)
        names = self._actors.names_made_for(concept_id)
        if naming := dependants.spelling_out(self._engine, names):
            purge(self._engine, _by_handle(naming), by)
        self._actors.erase(concept_id)

    def _purge_left_overs(self, tx: Transaction, purged: list[Element]) -> None:
        """A mirror's Proposition and Concepts hold the move's words, so they go with it."""
        named = {each for element in purged for each in references_of(element)}
        made = [
            element
            for element in map(tx.get, sorted(named))
            if element and element["kind"] != "assertion" and source_of(element)
            if element["_system"]["version"] == 1 and not self._actors.agents_of(element["id"])
        ]
        symbols = {element["id"]: self._symbols.name_of(element["id"]) for element in made}
        in_use = dependants.using_symbols(self._engine, set(filter(None, symbols.values())))
        for element_id, symbol in symbols.items():
            if symbol not in in_use:
                with suppress(KipError):
                    purge_elements(tx, [element_id], DENY)
                    tx.purge_policies[element_id] = _LEFT_OVER


def _has_statement(tx: Transaction, proposition_id: str) -> bool:
    """Whether a Concept of the Proposition spells out a whole sentence or value."""
    proposition = tx.get(proposition_id)
    ends = [tx.get(end) for end in references_of(proposition)] if proposition else []
    return any(end and "attributes" in end and end["schema_ref"] == STATEMENT_TYPE for end in ends)
