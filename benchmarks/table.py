"""The lines of the comparison: which figure is set against which, and the ratio to reach."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import kip
from peers import kip_do, vaelii

FIGURES = Path(__file__).with_name("figures.json")
MEMORY_LIMIT_MB = 300
SHORT_READS = ("endorsements_of", "answers_to", "match")

Figures = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Sizes:
    moves: int
    growth: int
    assertions: int
    reads: int
    vaelii_seconds: float
    kip_runs: int


@dataclass(frozen=True)
class Line:
    against: str
    name: str
    unit: str
    ours: float
    theirs: float
    target: float | None = None
    remark: str = ""  # What `theirs` is, where the heading does not say it all.
    published: float | None = None  # The peer's figure that comes with the workload.
    measured: bool = True  # If not, `theirs` is the published figure.

    @property
    def peer(self) -> bool:
        return self.published is not None

    @property
    def ratio(self) -> float:
        """Above 1, ours is the better figure."""
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target

    @property
    def lost(self) -> bool:
        return self.peer and self.ratio < 1


def against_vaelii(figures: Figures, sizes: Sizes) -> Iterator[Line]:
    ours = figures["moves"] | figures["growth"]
    measured = figures.get("Vaelii", {})
    theirs = vaelii.PUBLISHED | measured

    def over(key: str) -> str:
        """Says how many moves Vaelii made, if its time ran out before it had made as many."""
        moves = theirs.get(key, sizes.moves)
        return "" if moves == sizes.moves else f"over {moves:,.0f} moves"

    disk, memory, long = over("disk moves"), over("memory moves"), over("long moves")
    held = f"at {theirs['reopen sentexes']:,.0f} sentexes"
    rows = [
        ("A durable commit each", "durable moves/s", "disk moves/s", "moves/s", 7, disk),
        ('`durability="process"`', "process-durable moves/s", "disk moves/s", "moves/s", 20, disk),
        ("In memory", "in memory moves/s", "memory moves/s", "moves/s", 40, memory),
        ("1,000 to a transaction", "1,000 to a transaction, moves/s", "memory moves/s", "moves/s",
         40, memory),
        (f"Growth to {sizes.growth:,} moves", "overall moves/s", "long moves/s", "moves/s", None,
         long),
        *((f"`{read}`", f"{read} µs", f"{read} µs", "µs", 2, "") for read in SHORT_READS),
        *((f"`{read}` after a commit", f"first {read} µs", f"{read} µs", "µs", None, "")
          for read in SHORT_READS),
        ("Is it disputed?", "disputed µs", "disputed µs", "µs", 2, ""),
        ("Retract with 1,000 replies", "1,000-reply cascade ms", "cascade ms", "ms", 500, ""),
        ("Start to first move", "start to first move, new file, ms", "start ms", "ms", 10, ""),
        (f"Reopen at {sizes.growth // 100:,} moves", "small reopen ms", "reopen ms", "ms", None,
         held),
        ("Disk per move", "disk bytes/move", "disk bytes/move", "B", 4, ""),
        ("Memory per move", "memory bytes/move", "heap bytes/move", "B", None, "heap only"),
    ]  # fmt: skip
    for name, our_key, key, unit, target, remark in rows:
        source = vaelii.PUBLISHED[key], key in measured
        yield Line("Vaelii 0.11", name, unit, ours[our_key], theirs[key], target, remark, *source)


def against_kip_do(figures: Figures) -> Iterator[Line]:
    ours, theirs = figures["KIP"], figures.get("kip-do", kip_do.PUBLISHED)
    rows = [(f"`{kind}`", kind, "ops/s", target) for kind, (_, target) in kip.REFERENCE.items()]
    for name, key, unit, target in [*rows, ("Disk per Assertion", "bytes", "B", None)]:
        source = kip_do.PUBLISHED[key], "kip-do" in figures
        yield Line("kip-do 0.13", name, unit, ours[key], theirs[key], target, "", *source)


def over_the_whole_run(figures: Figures) -> Iterator[Line]:
    for kind in kip.WRITES if "kip-do whole" in figures else ():
        rates = figures["KIP whole"][kind], figures["kip-do whole"][kind]
        name = f"`{kind}` over the whole run"
        yield Line("kip-do 0.13", name, "ops/s", *rates, published=kip_do.PUBLISHED[kind])


def against_bounds(figures: Figures, sizes: Sizes) -> Iterator[Line]:
    """Reopening counts as constant if a hundred times the moves takes at most twice the time."""
    ours, size = figures["moves"] | figures["growth"], sizes.growth
    floor = "the floor"
    rows = [
        ("A durable commit each", "moves/s", ours["durable moves/s"], ours["floor commits/s"], 0.5,
         floor),
        ("KIP `assert`", "ops/s", figures["KIP"]["assert"], figures["KIP"]["floor"], None, floor),
        (f"Rate at {size:,} moves", "moves/s", ours["late moves/s"], ours["early moves/s"], 0.5,
         f"at {size // 10:,}"),
        (f"Reopen at {size:,} moves", "ms", ours["large reopen ms"], ours["small reopen ms"], 0.5,
         f"at {size // 100:,}"),
        (f"Peak memory at {size:,} moves", "MB", ours["peak MB"], MEMORY_LIMIT_MB, 1, "the limit"),
    ]  # fmt: skip
    for row in rows:
        yield Line("The floor, a smaller store or a limit", *row)


def comparisons(figures: Figures, sizes: Sizes) -> list[Line]:
    return [
        *against_vaelii(figures, sizes),
        *against_kip_do(figures),
        *over_the_whole_run(figures),
        *against_bounds(figures, sizes),
    ]


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def verdict(line: Line) -> str:
    if line.lost:
        return "**missed**, behind the peer" if line.missed else "**behind the peer**"
    if line.missed:
        return "**missed**, ahead of the peer" if line.peer else "**missed**"
    return "met" if line.target else "–"


def row(line: Line) -> str:
    remarks = ", ".join(filter(None, ["" if line.measured else "published", line.remark]))
    cells = [
        line.name,
        f"{rounded(line.ours)} {line.unit}",
        f"{rounded(line.theirs)} {line.unit}" + (f" ({remarks})" if remarks else ""),
        f"{rounded(line.ratio)}×",
        f"{line.target:g}×" if line.target else "–",
        verdict(line),
    ]
    if line.peer:
        cells.append(f"{line.published:,g}")
    return f"| {' | '.join(cells)} |"


def markdown(lines: list[Line]) -> str:
    text = []
    for (against, peer), group in groupby(lines, lambda line: (line.against, line.peer)):
        text.append(f"| | Koinii | {against} | Ratio | Target | Result |" + " Published |" * peer)
        text.append("| --- | ---: | ---: | ---: | ---: | --- |" + " ---: |" * peer)
        text += [*map(row, group), ""]
    targets = [line for line in lines if line.target]
    met = sum(not line.missed for line in targets)
    text.append(f"{met} of {len(targets)} targets are met. Above 1×, Koinii has the better figure.")
    return "\n".join(text)
