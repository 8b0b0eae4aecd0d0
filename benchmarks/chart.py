"""Draws the figures that compare.py saved: each line's ratio to the peer, and its target.

python benchmarks/chart.py [FIGURES.json] [--output docs/images/benchmarks.svg]
"""

import argparse
import json
from itertools import groupby
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from table import FIGURES, Line

CHART = Path(__file__).resolve().parents[1] / "docs" / "images" / "benchmarks.svg"

INK, GRID = "#1f2328", "#e4e7eb"
MET, UNTARGETED, MISSED, LOST = "#2b7bba", "#b4bdc6", "#f0a92e", "#c4262e"
LEGEND = {MET: "target met", UNTARGETED: "no target", MISSED: "target missed", LOST: "peer wins"}
TARGET_MARK = {"marker": "|", "markersize": 10, "markeredgewidth": 2, "color": INK, "linestyle": ""}
STYLE = {"font.size": 9, "text.color": INK, "svg.hashsalt": "koinii"}


def colour(line: Line) -> str:
    if line.lost:
        return LOST
    if line.missed:
        return MISSED
    return MET if line.target else UNTARGETED


def label(line: Line) -> str:
    name = line.name.replace("`", "")
    if not line.peer:
        return f"{name} (vs {line.remark.removeprefix('at ').removeprefix('the ')})"
    return name if line.measured else f"{name} *"


def times(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 3 else 1 if ratio < 100 else 0}f}×"


def draw_group(axes: Axes, lines: list[Line]) -> None:
    for place, line in enumerate(lines):
        if line.missed or line.lost:
            axes.axhspan(place - 0.5, place + 0.5, color=colour(line), alpha=0.16, linewidth=0)
        axes.barh(place, line.ratio - 1, left=1, height=0.62, color=colour(line))
        if line.target:
            axes.plot(line.target, place, **TARGET_MARK)
        axes.annotate(
            times(line.ratio),
            (max(line.ratio, line.target or 1, 1), place),
            xytext=(5, 0),
            textcoords="offset points",
            va="center_baseline",
            color=LOST if line.lost else INK,
            weight="bold" if line.missed or line.lost else "normal",
        )
    against = lines[0].against if lines[0].peer else lines[0].against.lower()
    axes.set_title(f"Against {against}", loc="left", size=10, weight="bold")
    axes.set_yticks(range(len(lines)), [label(line) for line in lines])
    axes.set_ylim(len(lines) - 0.4, -0.6)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.grid(axis="x", color=GRID)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0, labelbottom=True)


def draw(lines: list[Line]) -> Figure:
    groups = [list(group) for _, group in groupby(lines, lambda line: line.against)]
    # The chart keeps its own white ground, so that it reads the same on a dark page.
    figure = Figure((8, 1.7 + 0.19 * len(lines)), layout="constrained", facecolor="white")
    panels = figure.subplots(len(groups), sharex=True, height_ratios=list(map(len, groups)))
    axes = panels[-1]
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:,g}×")
    marks = [mark for line in lines for mark in (line.ratio, line.target or 1)]
    axes.set_xlim(min(marks) / 1.5, max(marks) * 3)
    published = "   * published figure" if not all(line.measured for line in lines) else ""
    axes.set_xlabel(f"Ratio, on a log scale: right of 1× is better{published}")
    for panel, group in zip(panels, groups, strict=True):
        draw_group(panel, group)
    keys = [Patch(color=shade, label=meaning) for shade, meaning in LEGEND.items()]
    keys.append(Line2D([], [], label="target", **TARGET_MARK))
    figure.legend(handles=keys, loc="outside upper right", ncols=len(keys), frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="?", type=Path, default=FIGURES)
    parser.add_argument("--output", type=Path, default=CHART, help="an .svg or .png file")
    arguments = parser.parse_args()
    if not arguments.figures.exists():
        parser.error(f"there is no {arguments.figures}: run benchmarks/compare.py first")
    saved = json.loads(arguments.figures.read_text(encoding="utf-8"))
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(STYLE):
        figure = draw([Line(**line) for line in saved["lines"]])
        figure.savefig(arguments.output, dpi=120, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
