"""A sentex: one sentence in one context, with who said it and when it held."""

import json
from datetime import datetime
from typing import NamedTuple, TypeAlias, cast

from contexts.errors import KoiniiError, damaged
from contexts.instants import to_datetime
from contexts.names import BUILT_IN_CONTEXTS, RECORDS_PREFIX
from contexts.reader import read
from contexts.spans import ALWAYS, DAWN, DOOM, NEVER, Spans, contains
from contexts.terms import List

# The levels of `Sentex.stated` and `Sentex.belief`.
NONE, DEFAULT, MONOTONIC = 0, 1, 2
STRENGTHS = (None, "default", "monotonic")

Label: TypeAlias = tuple[Spans, Spans]
"""When a sentex is believed, and when, within that, it is monotonic."""

UNBELIEVED: Label = (NEVER, NEVER)

_MOST_PARSED = 8192
_LONGEST_PARSED = 500
_parsed: dict[str, List] = {}
_latest_long = [""]


def keep_parsed(sentence: List) -> List:
    """Spare the next reader of this sentence from parsing it."""
    if len(sentence.text) > _LONGEST_PARSED:
        # Of long sentences only the latest is kept.
        _parsed.pop(_latest_long[0], None)
        _latest_long[0] = sentence.text
    elif len(_parsed) >= _MOST_PARSED:
        _parsed.clear()
    _parsed[sentence.text] = sentence
    return sentence


class Sentex(NamedTuple):
    """One stored sentence, as it stood when it was read."""

    handle: int
    text: str
    context: str
    creator: str | None
    """Who first asserted it. None for what is only derived, and for unsigned writes."""
    confidence: float | None
    stated: int
    """The level at which it is asserted; NONE if it only follows from others."""
    belief: int
    """The best level at which it is believed at any time; NONE if it is defeated."""
    patches: str | None
    """The label as JSON, when belief is not the same over the whole period."""
    defeasible: int
    """For a rule: whether it has only ever been stated as a default rule."""
    start: int | None
    end: int | None
    added: int
    created: int
    revised: int | None
    removed: int | None
    removed_by: str | None
    removal: str | None
    """Why it went: retracted, superseded, swept (with its target), unsupported or purged."""

    @property
    def sentence(self) -> List:
        parsed = _parsed.get(self.text)
        if parsed is not None:
            return parsed
        try:
            term = read(self.text)
        except KoiniiError as error:
            raise damaged(f"The sentence of handle {self.handle}", error) from None
        if type(term) is not List or not term.items:
            raise damaged(f"The sentence of handle {self.handle}", "it is not a list")
        return keep_parsed(term)

    @property
    def negated(self) -> bool:
        return self.text.startswith("(not ")

    @property
    def positive(self) -> List:
        """The sentence without its `not`."""
        return cast(List, self.sentence.items[1]) if self.negated else self.sentence

    @property
    def predicate(self) -> str:
        text = self.text
        start = 6 if text.startswith("(not ") else 1
        end = text.find(" ", start)
        return text[start:end] if end > 0 else text[start:].rstrip(")")

    @property
    def asserted(self) -> bool:
        return self.stated != NONE

    @property
    def believed(self) -> bool:
        return self.belief != NONE

    @property
    def strength(self) -> str | None:
        """`default` or `monotonic`; None while it is not believed."""
        return STRENGTHS[self.belief]

    @property
    def created_at(self) -> datetime:
        return to_datetime(self.created)

    @property
    def valid_from(self) -> datetime | None:
        return None if self.start is None else to_datetime(self.start)

    @property
    def valid_until(self) -> datetime | None:
        return None if self.end is None else to_datetime(self.end)

    @property
    def period(self) -> Spans:
        start, end = self.start, self.end
        if start is None and end is None:
            return ALWAYS
        return (DAWN if start is None else start, DOOM if end is None else end)

    @property
    def label(self) -> Label:
        if self.patches is not None:
            try:
                held, strong = json.loads(self.patches)
                return tuple(held), tuple(strong)
            except (ValueError, TypeError) as error:
                raise damaged(f"The belief of handle {self.handle}", error) from None
        if not self.belief:
            return UNBELIEVED
        period = self.period
        return period, period if self.belief == MONOTONIC else NEVER

    @property
    def held(self) -> Spans:
        """When it is believed."""
        return self.label[0]

    @property
    def is_move(self) -> bool:
        """Whether someone said it, as against vocabulary, records and conclusions."""
        if self.creator is not None:
            return not self.context.startswith(RECORDS_PREFIX)
        built_in = self.context in BUILT_IN_CONTEXTS or self.context.startswith(RECORDS_PREFIX)
        return self.stated != NONE and not built_in

    @property
    def timeless(self) -> bool:
        """Whether it is believed at all times."""
        return (
            self.belief != NONE and self.patches is None and self.start is None and self.end is None
        )

    def holds_at(self, instant: int | None) -> bool:
        """Whether it is believed at `instant`; given None, at any time."""
        if instant is None or (self.start is None and self.end is None and self.patches is None):
            return self.belief != NONE
        return contains(self.held, instant)

    def __repr__(self) -> str:
        by = f" by {self.creator}" if self.creator else ""
        return f"<#{self.handle} {self.text} in {self.context}{by}>"


def encode_label(label: Label, period: Spans) -> tuple[int, str | None]:
    """A label as the `belief` and `patches` of a sentex."""
    held, strong = label
    if not held:
        return NONE, None
    even = held == period and (not strong or strong == period)
    return MONOTONIC if strong else DEFAULT, None if even else json.dumps(label)
