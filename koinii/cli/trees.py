"""Drawing trees from flat lists, so that no depth is too great."""

import shutil
import sys
from collections.abc import Iterable

from koinii.cli.output import console, safe, say

_DEEPEST_DRAWN = 20


def print_tree(nodes: Iterable[tuple[int, str]]) -> None:
    """Print (depth, text) pairs, given in reading order, joined by lines."""
    listed = list(nodes)
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    deepest = _DEEPEST_DRAWN if width is None else max(1, min(_DEEPEST_DRAWN, width // 6))
    rails: list[str] = []
    for (depth, text), last in zip(listed, _last_children(listed), strict=True):
        if depth > deepest:
            lead = below = "".join(rails) + "   "
            text = f"[depth {depth}] {text}"
        elif depth:
            rails = (rails + ["   "] * depth)[: depth - 1]
            lead = "".join(rails) + ("└─ " if last else "├─ ")
            rails.append("   " if last else "│  ")
            below = "".join(rails)
        else:
            lead = below = ""
        _print_wrapped(lead, below + "   ", safe(text), width)


def _print_wrapped(lead: str, below: str, text: str, width: int | None) -> None:
    if width is None or (text.isascii() and len(lead) + len(text) <= width):
        say(lead + text)
        return
    from rich.text import Text

    lines = Text(text).wrap(console(), max(width - len(below), 10))
    for number, line in enumerate(lines):
        say((below if number else lead) + line.plain.rstrip())


def _last_children(nodes: list[tuple[int, str]]) -> list[bool]:
    last_ones = []
    later_depths: list[int] = []
    for depth, _ in reversed(nodes):
        while later_depths and later_depths[-1] > depth:
            later_depths.pop()
        last_ones.append(later_depths[-1:] != [depth])
        later_depths.append(depth)
    return last_ones[::-1]
