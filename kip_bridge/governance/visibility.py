"""Which elements a `Sight` may read, and in what form.

A mirror is as readable as its move. An element that began as KIP is readable if its channel is,
its level and its claim's are within the clearance, and all that it is made of is readable. The
Sight in turn asks here about the records that claims rest on, so the two always agree.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from contexts.access.grants import is_bound, levels_of
from contexts.access.permissions import LEVELS, UNLABELLED
from contexts.access.sight import Sight
from kip_bridge.bridge.mirrors import CHANNEL as MIRRORED
from kip_bridge.bridge.pairs import number_of, source_of
from kip_bridge.governance.witnesses import Witness, Witnesses
from kip_bridge.schema import STATEMENT_TYPE, SYMBOL_TYPE
from kip_bridge.store.elements import HOME, OWNER, Element, state_of
from kip_bridge.store.records import read_record
from kip_bridge.store.tables import OPEN, TABLES

if TYPE_CHECKING:
    from kip_bridge.bridge.bridge import Bridge

CACHE = "kip visibility"
BARE_PARTS = "bare"
"""The key in `_system`, never shown, of the parts that its writer knew only from moves."""
_MOST_REMEMBERED = 100_000
_PARTS = ("subject", "object", "proposition", "asserted_by")
_PAGE = 256
_ELSEWHERE = "kip propositions elsewhere"
"""For each predicate, the number up to which KIP made its Propositions out of sight."""


class Seen(NamedTuple):
    bare: Element | None = None
    """What stands in for an element of which only a readable move's words may be known."""


WHOLE = Seen()


def visibility_for(bridge: Bridge, sight: Sight) -> Visibility:
    """Shared until anything is written or rolled back."""
    journal = bridge.space.journal
    state = journal.head, journal.last_handle, journal.cache_state
    made_at, known = journal.cache.get(CACHE, (None, {}))
    if made_at != state:
        known = {}
        journal.cache[CACHE] = state, known
    found: Visibility | None = known.get(sight)
    if found is None or found.is_full:
        found = known[sight] = Visibility(bridge, sight)
    return found


def level_of(element: Element) -> int:
    name = element.get("governance", {}).get("classification")
    return UNLABELLED if name is None else LEVELS.index(name)


def parts_of(element: Element) -> list[str]:
    """The elements without which it would say something else. Each is older than it is."""
    named = [element.get(name) for name in _PARTS] + element.get("context_refs", [])
    return [each["id"] for each in named if type(each) is dict and "id" in each]


class Visibility:
    """It judges each element by its newest version, so the verdict holds at every sequence."""

    def __init__(self, bridge: Bridge, sight: Sight) -> None:
        self._bridge, self._sight = bridge, sight
        self._space, self._engine = bridge.space, bridge.space.engine
        self.newest = bridge.space.snapshot()
        self.newest.seq = OPEN - 1
        if Witnesses not in sight.views:
            sight.views[Witnesses] = Witnesses(bridge.space, sight)
        self._witnesses: Witnesses = sight.views[Witnesses]
        self._commons = bridge.actors.commons()
        self._verdicts: dict[str, Seen | None] = {}
        self._undecided: set[str] = set()
        self._provisional: list[str] = []
        self._moves: dict[int, bool] = {}
        self._cleared: dict[str, bool] = {}
        self._predicates: dict[str, bool] = {}

    @property
    def is_full(self) -> bool:
        return len(self._verdicts) > _MOST_REMEMBERED and not self._undecided

    def prepare(self, ids: Iterable[str]) -> None:
        """Fetch at once what deciding on these will need."""
        elements = self.newest.get_many([each for each in ids if each not in self._verdicts])
        if len(elements) > 1:
            self._read_moves(filter(None, map(source_of, elements)))
            native = [each for each in elements if not source_of(each) and self._at_home(each)]
            self.prepare({part for each in native for part in parts_of(each)})

    def of(self, element_id: str) -> Seen | None:
        """None if it is hidden or does not exist."""
        verdicts = self._verdicts
        if element_id in verdicts:
            if element_id in self._undecided:
                self._provisional.append(element_id)
            return verdicts[element_id]
        element = self.newest.get(element_id)
        # A reply to its claim can lead back here, and nothing is readable on its own say-so.
        verdicts[element_id] = None
        self._undecided.add(element_id)
        try:
            verdict = verdicts[element_id] = (element and self._decide(element)) or None
        finally:
            self._undecided.remove(element_id)
        if self._provisional and verdict is None:
            self._provisional.append(element_id)
        if self._provisional and not self._undecided:
            for doubted in {each for each in self._provisional if verdict and not verdicts[each]}:
                del verdicts[doubted]
            self._provisional = []
        return verdict

    def uses_predicate(self, lineage: str) -> bool:
        """Whether any readable Proposition has this predicate."""
        if lineage not in self._predicates:
            # The first to use it mostly settles the matter.
            sql = "SELECT number FROM kip_propositions WHERE predicate = ? ORDER BY 1 LIMIT 1"
            used = (
                any(self.of(f"P-{row[0]}") for row in self._engine.store.rows(sql, (lineage,)))
                or self._witnesses.first("predicate", lineage)
                or self._ensured(lineage)
            )
            self._predicates[lineage] = bool(used)
        return self._predicates[lineage]

    def _ensured(self, lineage: str) -> bool:
        """Whether KIP has made a readable Proposition with it. Only a mirror's record quotes."""
        passed: dict[str, int] = self._sight.views.setdefault(_ELSEWHERE, {})
        head = self._space.head()
        lasting = head.commit_number <= self._engine.journal.head
        after = passed.get(lineage, 0)
        sql = (
            "SELECT number FROM kip_propositions p WHERE predicate = ? AND number > ? AND NOT "
            f"EXISTS (SELECT 1 FROM quotations WHERE handle = p.record) ORDER BY 1 LIMIT {_PAGE}"
        )
        while page := self._engine.store.rows(sql, (lineage, after)):
            for (after,) in page:
                if self.of(f"P-{after}"):
                    return True
                lasting = lasting and not self._at_home(self.newest.need(f"P-{after}"))
                if lasting:
                    passed[lineage] = min(after, head.propositions)
        if lasting:
            passed[lineage] = head.propositions
        return False

    def _decide(self, element: Element) -> Seen | None:
        source, kind = source_of(element), element["kind"]
        if state_of(element) == "purged":
            # Where a purged move was made is erased with it.
            mirrored = element["_system"]["origin"].get("channel") == MIRRORED
            everywhere = self._sight.contexts is None and not self._sight.by_level
            return WHOLE if (everywhere if mirrored else self._at_home(element)) else None
        if source is None:
            if self._is_readable(element):
                return WHOLE
            return self._through_moves(element) if kind in ("concept", "proposition") else None
        if kind == "assertion":
            return WHOLE if self._can_read_move(source) else None
        untouched = element["_system"]["version"] == 1
        if self._can_read_move(source):
            return WHOLE if untouched or self._at_home(element) else self._as_first_made(element)
        seen = self._through_moves(element)
        return WHOLE if seen and not untouched and self._at_home(element) else seen

    def _at_home(self, element: Element) -> bool:
        sight = self._sight
        return (
            sight.reaches(element["_system"].get(HOME, self._commons))
            and level_of(element) <= sight.clearance
        )

    def _is_readable(self, element: Element) -> bool:
        if not self._at_home(element):
            return False
        if self._sight.by_level:
            if element["kind"] == "assertion" and not self._clears(element):
                return False
            if element["kind"] == "proposition" and self._is_only_said_in_secret(element):
                return False
        for part in parts_of(element):
            seen = self.of(part)
            # A move that spells a classified part opens only what was said of the mere word.
            of_the_word = part in element["_system"].get(BARE_PARTS, ())
            if not seen or (seen.bare and not of_the_word and self._is_classified(part)):
                return False
        return True

    def _is_only_said_in_secret(self, proposition: Element) -> bool:
        """It spells out the claim that its maker asserted, so it is no less secret than that."""
        sql = "SELECT DISTINCT number FROM kip_assertions WHERE proposition = ? ORDER BY 1"
        maker, secret = proposition["_system"]["origin"]["principal_id"], False
        for (number,) in self._engine.store.rows(sql, (proposition["id"],)):
            assertion = self.newest.need(f"A-{number}")
            if source_of(assertion) or state_of(assertion) == "purged":
                continue
            if self._at_home(assertion) and self._clears(assertion):
                return False
            secret = secret or assertion["_system"]["origin"]["principal_id"] == maker
        return secret

    def _is_classified(self, element_id: str) -> bool:
        element = self.newest.need(element_id)
        return not source_of(element) and level_of(element) > self._sight.clearance

    def _clears(self, assertion: Element) -> bool:
        """Whether its claim is within the clearance, and the claims of all that it corrects."""
        cleared, waiting, walked = self._cleared, [assertion["id"]], set()
        while waiting:
            each = waiting.pop()
            if each in walked or cleared.get(each):
                continue
            walked.add(each)
            element = self.newest.need(each)
            if each in cleared or not self._claim_clears(element):
                cleared[assertion["id"]] = False
                return False
            waiting += [old["id"] for old in element.get("lifecycle", {}).get("supersedes", ())]
        cleared |= dict.fromkeys(walked, True)
        return True

    def _claim_clears(self, assertion: Element) -> bool:
        level, pair = level_of(assertion), self._bridge.pairs.of_assertion(assertion["id"])
        if pair:
            level = levels_of(self._engine.store, [pair.sentex]).get(pair.sentex, level)
        return level <= self._sight.clearance

    def _read_moves(self, handles: Iterable[int]) -> None:
        moves = self._engine.rows.many(set(handles) - self._moves.keys(), removed=True)
        readable = self._sight.readable(moves.values())
        # A refusal is kept only if it cannot rest on a verdict that is still being made.
        self._moves |= {h: h in readable for h in moves if h in readable or not self._undecided}

    def _can_read_move(self, handle: int) -> bool:
        if handle not in self._moves:
            self._read_moves([handle])
        return self._moves.get(handle, False)

    # What a reader of the moves alone may know

    def _as_first_made(self, element: Element) -> Seen:
        return Seen(self._with_binding(self._first_version(element), element))

    def _first_version(self, element: Element) -> Element:
        sql = f"SELECT sentence FROM {TABLES[element['kind']]} JOIN sentexes ON handle = record "
        sql += "WHERE number = ? ORDER BY record LIMIT 1"
        return read_record(self._engine.store.rows(sql, (number_of(element["id"]),))[0][0])

    def _through_moves(self, element: Element) -> Seen | None:
        if element["kind"] == "concept" and (agent := self._agent_in_sight(element)):
            return self._bare(element, Witness(_created(element), agent))
        witness = self._witnesses.first(element["kind"], element["id"])
        return witness and self._bare(element, witness)

    def _agent_in_sight(self, concept: Element) -> str | None:
        """The agent that the Concept is, if it is in sight and can use KIP or has been quoted."""
        actors = self._bridge.actors
        for name, made in actors.agents_of(concept["id"]):
            agent = None if made else actors.directory.find(name)
            if agent and any(map(self._sight.reaches, actors.directory.contexts_of(agent))):
                bound = is_bound(self._engine.store, agent.key)
                if bound or self._witnesses.speaks_in_sight(concept["id"]):
                    return name
        return None

    def _bare(self, element: Element, witness: Witness) -> Seen:
        """The element as the witness would have made it, had it come first."""
        bare: Element = {"id": element["id"], "kind": element["kind"]}
        if element["kind"] == "proposition":
            bare |= {name: element[name] for name in ("subject", "predicate_ref", "object")}
        elif element["schema_ref"] == STATEMENT_TYPE and source_of(element):
            made = self._first_version(element)
            bare |= {n: made[n] for n in ("schema_ref", "name", "attributes", "key") if n in made}
        else:
            bare["schema_ref"] = SYMBOL_TYPE
            bare |= {"name": witness.word, "key": witness.word} if witness.word else {}
        head = self._space.head(min(witness.since, self._space.head().seq))
        bare["_system"] = {
            "version": 1,
            "state": "active",
            "space_seq": witness.since,
            "updated_at": head.committed_at,
            "origin": {"principal_id": OWNER, "channel": MIRRORED},
        }
        return Seen(self._with_binding(bare, element))

    def _with_binding(self, bare: Element, element: Element) -> Element:
        """An agent that the owner has bound to another Concept keeps its one voice."""
        target = element.get("merged_into")
        if (
            target
            and "name" in bare
            and self._bridge.actors.concept_of(bare["name"]) == target["id"]
        ):
            return {
                **bare,
                "merged_into": target,
                "_system": {**bare["_system"], "state": "merged"},
            }
        return bare


def _created(element: Element) -> int:
    system = element["_system"]
    seq: int = system["created"][0] if "created" in system else system["space_seq"]
    return seq
