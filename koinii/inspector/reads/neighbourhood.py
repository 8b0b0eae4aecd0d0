"""The part of a debate that one claim's standing depends on, so that the rest is never read."""

from collections.abc import Iterable
from typing import Any

from contexts import names
from contexts.clashes import literal_of, possible_opponents
from contexts.rows import IN_CONTEXTS, Rows
from contexts.sentex import Sentex
from contexts.supports import supports_of
from contexts.view import View
from koinii import vocabulary
from koinii.adjudication.standing import Standing, standing_in
from koinii.conversation.moves import op_of
from koinii.inspector.reads.lens import Json, Lens

MOST_NEIGHBOURS = 2000
_SAMPLE = 100
_ARGUING = (vocabulary.DISPUTES, vocabulary.JUSTIFIES)
_ARGUING_REPLIES = "target IN ({{}}) AND predicate IN ('{}', '{}')".format(*_ARGUING)


class _Narrowed(Rows):
    """The same reader's rows, in which the channel's contexts hold only `members`."""

    def __init__(self, rows: Rows, members: list[Sentex]) -> None:
        super().__init__(rows.store, rows.as_of, guard=rows.guard)
        self._members = members

    def where_in(self, condition: str, values: Iterable[Any], *before: Any) -> list[Sentex]:
        if IN_CONTEXTS in condition:
            return self._members
        return super().where_in(condition, values, *before)


class Neighbourhood:
    """All who hold or oppose a claim, their reasons, and the same for all that those rest on."""

    def __init__(self, lens: Lens, claim: Sentex, most: int = MOST_NEIGHBOURS) -> None:
        self.channel = lens.channel_of(claim)
        self._lens = lens.from_context(self.channel)
        self.members: dict[int, Sentex] = {}
        self.cut = False
        """Whether there is more, which might change a standing."""
        self._asked: set[int] = set()
        self._keys: set[str] = set()
        wanted = {claim.handle}
        while wanted:
            if len(wanted) > most - len(self._asked):
                self.cut, wanted = True, set(sorted(wanted)[: min(_SAMPLE, most)])
            self._asked |= wanted
            level = list(filter(_takes_part, self._lens.load(wanted).values()))
            self.members |= {sentex.handle: sentex for sentex in level}
            wanted = set() if self.cut else self._bearing_on(level, most) - self._asked
        if self.cut:
            # A crowd on one side must not keep the other out of the picture.
            literal = literal_of(claim.sentence)
            condition = f"lookup IN ({{}}) AND negated + 0 <> {+literal.negated}"
            rivals = self._lens.handles(condition, [literal.key], _SAMPLE)
            rivals += self._lens.handles(_ARGUING_REPLIES, rivals, _SAMPLE)
            self.members |= {h: s for h, s in self._lens.load(rivals).items() if _takes_part(s)}
        members = sorted(self.members.values())
        self.view = View(_Narrowed(lens.rows, members), lens.view.theory, lens.view.at)

    @property
    def size(self) -> int:
        return len(self._asked)

    def _bearing_on(self, level: list[Sentex], most: int) -> set[int]:
        lens, handles = self._lens, [sentex.handle for sentex in level]
        found = set(lens.handles(_ARGUING_REPLIES, handles, most + 1))
        keys = []
        for sentex in level:
            if sentex.predicate in _ARGUING:
                found.update(sentex.sentence.handles)
            literal = literal_of(sentex.sentence)
            if literal.key not in self._keys:
                self._keys.add(literal.key)
                keys.append(literal.key)
            if lens.view.theory.constrains(literal):
                found.update(rival.handle for rival in possible_opponents(lens.view, literal))
        found.update(lens.handles("lookup IN ({})", keys, most + 1))
        for support in supports_of(lens.store, handles, lens.rows.as_of):
            found |= support.premises
        return found

    def standings(self) -> dict[int, Standing]:
        """None if it is cut, since a part of a debate may point the wrong way."""
        return {} if self.cut else standing_in(self.view, self.channel)


def _takes_part(sentex: Sentex) -> bool:
    spoken = not names.is_built_in(sentex.context) or sentex.context == names.MAJORITY
    return spoken and sentex.removed is None and sentex.predicate != vocabulary.CONTESTED


class Judge:
    """Standings for the claims of a list. It gives none that it could not work out in full."""

    def __init__(
        self, lens: Lens, each: int = MOST_NEIGHBOURS // 2, in_all: int = MOST_NEIGHBOURS
    ) -> None:
        """It reads at most so many sentexes for each claim, and about so many in all."""
        self._lens, self._each, self._left = lens, each, in_all
        self._known: dict[tuple[str, int], Standing | None] = {}

    def __call__(self, claim: Sentex) -> Json | None:
        if op_of(claim) not in ("claim", "answer") or not _takes_part(claim):
            return None
        key = (self._lens.channel_of(claim), claim.handle)
        if key not in self._known:
            # However much has been spent, a small debate is still judged.
            near = Neighbourhood(self._lens, claim, max(20, min(self._left, self._each)))
            self._left -= near.size
            standings = near.standings()
            self._known[key] = None
            for handle, member in near.members.items():
                if not near.cut or member.text == claim.text:
                    self._known[near.channel, handle] = standings.get(handle)
        return verdict(self._known[key])


def verdict(standing: Standing | None) -> Json | None:
    if standing is None:
        return None
    unopposed = standing.label == "accepted" and not standing.because
    return {"label": standing.label, "reason": standing.reason, "unopposed": unopposed}
