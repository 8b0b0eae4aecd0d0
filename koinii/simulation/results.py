"""What a run and a sweep give back."""

import codecs
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from koinii.channel import Channel
from koinii.formats.spreadsheet_export import csv_bytes, spreadsheet_cell
from koinii.knowledge_base import KnowledgeBase
from koinii.simulation import plots
from koinii.simulation.board import Board, is_denial
from koinii.simulation.measures import Row
from koinii.simulation.scenario import Scenario
from koinii.simulation.situation import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]
OUTCOMES = ("rounds", "moves", "agreement", "open_disputes", "accuracy", "error", "influence")


@dataclass(repr=False)
class Result:
    scenario: Scenario
    seed: int
    channel: Channel
    quiescent: bool
    """Whether it stopped because no one had more to say, rather than at the last round."""
    measures: list[Row]
    """One row for each round, from the opening, round 0."""
    influence: dict[str, float]
    """For each agent, how many changes of mind it brought about in others."""
    refusals: list[Refusal]
    _board: Board

    def __repr__(self) -> str:
        return f"<Result of {self.scenario.name}, seed {self.seed}: {self.summary}>"

    @property
    def kb(self) -> KnowledgeBase:
        return self.channel.kb

    @property
    def hears(self) -> dict[str, list[str]] | None:
        """Whom each agent heard; None if all heard all."""
        hears = self._board.hears
        return None if hears is None else {name: list(heard) for name, heard in hears.items()}

    @property
    def summary(self) -> Row:
        """The last round's measures, with the totals of the whole run."""
        last = self.measures[-1]
        return {
            "rounds": last["round"],
            "quiescent": self.quiescent,
            **{name: value for name, value in last.items() if name not in ("round", "commit")},
            **{name: sum(row[name] for row in self.measures) for name in ("moves", "changes")},
            "refusals": len(self.refusals),
        }

    @property
    def positions(self) -> dict[str, dict[str, Any]]:
        """For each issue: who ended `for` and `against` it, and which way any `ruling` went."""
        positions = {}
        for issue in self.scenario.issues:
            camps = self._board.camps(issue.text)
            ayes, noes = ([name for name in self.scenario.names if name in camp] for camp in camps)
            ruling, verdict = self._board.rulings.get(issue.text), None
            if ruling and ruling.sentence:
                verdict = "against" if is_denial(ruling.sentence) else "for"
            positions[issue.text] = {"for": ayes, "against": noes, "ruling": verdict}
        return positions

    @property
    def transcript(self) -> list[dict[str, Any]]:
        """Everything that was said or went, in order, each with its round."""
        return [move.as_data() for move in self._board.log]

    def to_csv(self, path: PathLike) -> None:
        """Write `measures`."""
        _write_rows(path, self.measures)

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw the measures by round, and save them if given a file such as run.png."""
        title = f"{self.scenario.name}, seed {self.seed}"
        return plots.saved(plots.draw_run(title, self.measures, self.influence), path)


@dataclass(repr=False)
class Sweep:
    scenario: Scenario
    varied: list[str]
    runs: list[Row]
    """One row for each run: the varied parameters, the seed and the run's `summary`."""

    def __repr__(self) -> str:
        return f"<Sweep of {self.scenario.name}: {len(self.runs):,} runs>"

    def by_setting(self) -> list[list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self.runs:
            groups.setdefault(repr([row[name] for name in self.varied]), []).append(row)
        return list(groups.values())

    @property
    def means(self) -> list[Row]:
        """One row for each setting of the parameters, with the means over its seeds."""
        return [
            {
                **{name: rows[0][name] for name in self.varied},
                "runs": len(rows),
                **{name: _mean(row[name] for row in rows) for name in OUTCOMES},
            }
            for rows in self.by_setting()
        ]

    def to_csv(self, path: PathLike) -> None:
        """Write `runs`."""
        _write_rows(path, self.runs)

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw the outcomes against the first varied parameter, one line for each other setting."""
        figure = plots.draw_sweep(self.scenario.name, self.varied, self.by_setting())
        return plots.saved(figure, path)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 6) if known else None


def _write_rows(path: PathLike, rows: Sequence[Row]) -> None:
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    content = csv_bytes(map(spreadsheet_cell, line) for line in table)
    Path(path).expanduser().write_bytes(codecs.BOM_UTF8 + content)
