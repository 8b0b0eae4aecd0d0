"""Drawing measures with matplotlib, which is an extra."""

import os
from collections.abc import Mapping, Sequence
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

from contexts.errors import KoiniiError, excerpt
from koinii.simulation.measures import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#009E73", "#D55E00", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", ":", "-.")
_SHAPES = "oxs^D"
_FORMATS = (".png", ".svg", ".pdf")
_MOST_BARS = 12
_MOST_MARKED_ROUNDS = 40
_SHARE = (-0.03, 1.03)
_SWEEP_PANELS = {
    "accuracy": "Final accuracy",
    "agreement": "Final agreement",
    "open_disputes": "Disputes left open",
    "rounds": "Rounds played",
}


def check_ready(path: str | os.PathLike[str] | None = None) -> None:
    """Refuse now, rather than after a long run."""
    if path is not None and Path(path).suffix.lower() not in _FORMATS:
        raise KoiniiError("bad-input", f"End the plot's name in {', '.join(_FORMATS)}.")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise KoiniiError(
            "missing-extra", 'Plots need matplotlib, the extra "plot": pip install ".[plot]".'
        ) from None


def saved(figure: "Figure", path: str | os.PathLike[str] | None) -> "Figure":
    if path is not None:
        check_ready(path)
        figure.savefig(Path(path).expanduser(), dpi=150)
    return figure


def draw_run(title: str, measures: Sequence[Row], influence: Mapping[str, float]) -> "Figure":
    figure, (shares, disputes, activity, bars) = _panels(title)
    _lines(shares, "Positions", measures, ("agreement", "accuracy", "error"))
    shares.set(ylim=_SHARE, ylabel="share of agents")
    _lines(disputes, "Open disputes", measures, ("open_disputes",))
    _count_axis(disputes, "sentences")
    _lines(activity, "Activity", measures, ("moves", "changes"))
    _count_axis(activity, "in the round")

    ranked = sorted(influence.items(), key=lambda item: -item[1])[:_MOST_BARS][::-1]
    bars.barh(range(len(ranked)), [credit for _, credit in ranked], color=_COLOURS[0])
    bars.set_yticks(range(len(ranked)), [_text(name, 20) for name, _ in ranked])
    cut = f" (top {_MOST_BARS} of {len(influence):,})" if len(influence) > _MOST_BARS else ""
    bars.set_title(f"Influence{cut}", loc="left")
    bars.set(xlabel="changes of position brought about in others", xlim=(0, None))
    bars.grid(axis="y", visible=False)
    return figure


def draw_sweep(name: str, varied: Sequence[str], settings: Sequence[Sequence[Row]]) -> "Figure":
    runs = len(settings[0])
    if not varied:
        return _draw_histograms(f"{name}: {runs:,} runs", settings[0])
    figure, panels = _panels(f"{name}: means of {runs:,} runs, with 95% confidence intervals")
    across, *others = varied
    series: dict[str, list[Sequence[Row]]] = {}
    for rows in settings:
        label = ", ".join(f"{other} = {rows[0][other]}" for other in others)
        series.setdefault(_text(label), []).append(rows)
    numeric = all(type(rows[0][across]) in (int, float) for rows in settings)
    for axes, (measure, heading) in zip(panels, _SWEEP_PANELS.items(), strict=True):
        for number, (label, groups) in enumerate(series.items()):
            points = [
                (rows[0][across] if numeric else _text(rows[0][across]), *_estimate(rows, measure))
                for rows in groups
                if rows[0][measure] is not None
            ]
            if points:
                places, means, margins = zip(*(sorted(points) if numeric else points), strict=True)
                # Hollow shapes that differ stay visible where two lines coincide.
                style = _style(number, marker=_SHAPES[number % len(_SHAPES)], mfc="none")
                if not numeric:
                    style["linestyle"] = "none"
                axes.errorbar(places, means, margins, capsize=3, label=label, **style)
        axes.set_title(heading, loc="left")
        axes.set(xlabel=_text(across), xmargin=0.05 if numeric else 0.2)
        if measure in ("accuracy", "agreement"):
            axes.set(ylabel="share of agents", ylim=_SHARE)
        else:
            _count_axis(axes, "")
        if all(type(rows[0][across]) is int for rows in settings):
            axes.locator_params(axis="x", integer=True)
    if others:
        entries = panels[-1].get_legend_handles_labels()
        figure.legend(*entries, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw_histograms(title: str, rows: Sequence[Row]) -> "Figure":
    figure, panels = _panels(title)
    for axes, (measure, heading) in zip(panels, _SWEEP_PANELS.items(), strict=True):
        if values := [row[measure] for row in rows if row[measure] is not None]:
            if measure in ("accuracy", "agreement"):
                bins, span = 21, (-0.025, 1.025)
            else:
                bins, span = min(max(values) + 1, 30), (-0.5, max(values) + 0.5)
                axes.locator_params(axis="x", integer=True, min_n_ticks=1)
            axes.hist(values, bins, range=span, color=_COLOURS[0], edgecolor="white")
        axes.set_title(heading, loc="left")
        _count_axis(axes, "runs")
    return figure


def _estimate(rows: Sequence[Row], measure: str) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval by the normal approximation."""
    values = [row[measure] for row in rows]
    return fmean(values), 1.96 * stdev(values) / sqrt(len(values)) if len(values) > 1 else 0.0


def _panels(title: str) -> tuple["Figure", list["Axes"]]:
    check_ready()
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6.5), layout="constrained")
    figure.suptitle(_text(title, 110), fontweight="bold")
    panels = [figure.add_subplot(2, 2, number) for number in range(1, 5)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
    return figure, panels


def _lines(axes: "Axes", heading: str, measures: Sequence[Row], names: Sequence[str]) -> None:
    rounds = [row["round"] for row in measures]
    marker = "o" if len(rounds) <= _MOST_MARKED_ROUNDS else None
    for number, name in enumerate(names):
        if measures[0][name] is not None:
            values = [row[name] for row in measures]
            label = "changes of position" if name == "changes" else name
            style = _style(number, marker=marker, markersize=4)
            if name == "agreement":
                # It often runs along one of the others, so it is a pale band behind them.
                style |= {"marker": None, "linewidth": 6, "alpha": 0.3}
            axes.plot(rounds, values, label=label, **style)
    axes.set_title(heading, loc="left")
    axes.set_xlabel("round")
    axes.locator_params(axis="x", integer=True)
    if len(names) > 1 and axes.lines:
        above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        axes.legend(frameon=False, ncols=3, fontsize="small", columnspacing=1, **above)


def _count_axis(axes: "Axes", label: str) -> None:
    top = max(axes.get_ylim()[1], 1.05)
    axes.set(ylabel=label, ylim=(-0.03 * top, top))
    axes.locator_params(axis="y", integer=True)


def _style(number: int, **more: Any) -> dict[str, Any]:
    colour, dashes = _COLOURS[number % len(_COLOURS)], _DASHES[number % len(_DASHES)]
    return {"color": colour, "linestyle": dashes, **more}


def _text(value: object, width: int = 60) -> str:
    """Between dollar signs, matplotlib would read a user's text as a formula."""
    shown = "".join(c if c.isprintable() else " " for c in excerpt(value, width))
    return shown.replace("$", r"\$")
