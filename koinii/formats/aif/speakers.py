"""Speakers' names: finding one in a locution, and telling when two labels are one person."""

import re
from collections.abc import Iterable, Iterator

UNKNOWN_SPEAKER = "Unknown speaker"

_LONGEST_LABEL, _MOST_WORDS = 80, 8
# Short names that differ by a swap, such as Brian and Brain or Carla and Clara, are often two.
_SHORTEST_SWAPPED_WORD = 6
_BLANKS = {"unknown", "unkown"}
# A colon that is not part of a clock time or of a web address.
_SEPARATOR = re.compile(r"(?:(?<!\d)[:：]|[:：](?!\d\d))(?!//)")
_CLOCK_TIME = re.compile(r"[\[(]?\b\d{1,2}(?::\d\d){1,2}\b[\])]?")
_QUOTED = re.compile(r"(.+) \(quoted by (.+)\)")


def split_locution(text: str) -> tuple[str, str]:
    """Its speaker's label, which may be empty, and the words spoken."""
    label, *words = _SEPARATOR.split(text, maxsplit=1)
    if not words or len(label) > _LONGEST_LABEL or len(label.split()) > _MOST_WORDS:
        return "", text
    return " ".join(_CLOCK_TIME.sub(" ", label).split()), words[0].strip()


def quoted(speaker: str, reporter: str) -> str:
    """The agent for reported speech, so that no one holds what another put in their mouth."""
    return speaker if speaker == reporter else f"{speaker} (quoted by {reporter})"


class Roster:
    """One name for each person: the first spelling met, the channel's members first."""

    def __init__(self, members: Iterable[str]) -> None:
        self._names: dict[tuple[str, ...], str] = {}
        for member in members:
            report = _QUOTED.fullmatch(member)
            for name in report.groups() if report else [member]:
                self.name_for(name)

    def name_for(self, label: str) -> str:
        # Annotation tools ask for two names, and analysts fill in the one they lack.
        words = [word for word in label[:_LONGEST_LABEL].split() if word.casefold() not in _BLANKS]
        folded = tuple(word.casefold() for word in words)
        if not words or (folded == ("speaker",) and len(label.split()) > 1):
            return UNKNOWN_SPEAKER
        if len(folded) > 1 and folded[0] == "the":
            folded = folded[1:]
        if folded not in self._names:
            alike = (self._names[other] for other in _swaps(folded) if other in self._names)
            self._names[folded] = next(alike, " ".join(words))
        return self._names[folded]


def _swaps(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """A full name with two neighbouring letters swapped inside one of its longer words."""
    for place, word in enumerate(words):
        if len(words) > 1 and word.isalpha() and len(word) >= _SHORTEST_SWAPPED_WORD:
            for at in range(1, len(word) - 1):
                swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
                yield (*words[:place], swapped, *words[place + 1 :])
