"""`koinii simulate`."""

import os
import time
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import koinii
from koinii.cli.errors import usage_error
from koinii.cli.options import JsonOption, KbOption
from koinii.cli.output import counted, print_json, print_table, say, tell
from koinii.cli.progress import progress_bar

if TYPE_CHECKING:
    from koinii.simulation import Result, Scenario, Sweep

_MOST_NAMES = 6


def _option(text: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=text, **more)


def command(
    scenario: Annotated[
        str | None,
        typer.Argument(help="A TOML file or a built-in scenario. Leave it out to list those."),
    ] = None,
    seed: Annotated[int, _option("The same seed gives the same moves.", metavar="N")] = 0,
    kb: KbOption = None,
    channel: Annotated[
        str | None, _option("A new channel for the run, if --kb has moves.", metavar="CX")
    ] = None,
    settings: Annotated[
        list[str] | None, _option("Set a parameter.", "--set", metavar="NAME=VALUE")
    ] = None,
    vary: Annotated[
        list[str] | None, _option("Sweep over a parameter.", metavar="NAME=A,B,C")
    ] = None,
    seeds: Annotated[
        int | None, _option("Sweep over N seeds, from --seed up.", metavar="N", min=1)
    ] = None,
    workers: Annotated[
        int | None, _option("Processes for a sweep; by default, all cores.", metavar="N", min=1)
    ] = None,
    csv: Annotated[
        Path | None, _option("Write a row for each round, or each run of a sweep.", metavar="FILE")
    ] = None,
    plot: Annotated[Path | None, _option("Draw a .png, .svg or .pdf.", metavar="FILE")] = None,
    transcript: Annotated[bool, _option("Print every move.", "--transcript")] = False,
    pace: Annotated[
        float, _option("Pause after each round, to watch live.", metavar="SECONDS", min=0, max=3600)
    ] = 0,
    show: Annotated[bool, _option("Print the scenario's TOML, and stop.", "--show")] = False,
    allow_code: Annotated[
        bool, _option("Let the file run the code that it names.", "--allow-code")
    ] = False,
    allow_llm: Annotated[
        bool, _option("Let the file call the models that it names.", "--allow-llm")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Let simulated agents talk, and measure how their beliefs move.

    Without --kb, the moves are not kept.
    """
    from koinii.simulation import load, plots, sweep
    from koinii.simulation.scenario import source_of

    if scenario is None:
        _list_scenarios(as_json)
        return
    if show:
        for line in source_of(scenario).splitlines():
            say(line.expandtabs(4))
        return
    _check_outputs([path for path in (csv, plot) if path], [scenario, kb])
    if plot:
        plots.check_ready(plot)
    chosen = load(scenario, allow_code=allow_code, allow_llm=allow_llm).with_parameters(
        **{name: _value(text) for name, text in _pairs(settings, "--set").items()}
    )
    outcome: Result | Sweep
    if vary or seeds:
        if channel or transcript or pace or kb not in (None, os.environ.get("KOINII_KB")):
            raise usage_error(
                "A sweep keeps no moves, so it takes no --kb, --channel, --transcript or --pace. "
                "Repeat one of its runs with --seed and --set."
            )
        values = {name: _values(text) for name, text in _pairs(vary, "--vary").items()}
        with progress_bar("Runs") as progress:
            numbers = range(seed, seed + (seeds or 1))
            outcome = sweep(chosen, numbers, values, workers=workers, progress=progress)
        _save(outcome, csv, plot)
        _report_sweep(outcome, as_json)
        return

    from koinii.simulation.runner import Simulation

    simulation = Simulation(chosen, seed)
    if channel:
        with koinii.open() as scratch:
            scratch.channel(channel)
    # Opened in place, not built aside, so that the inspector can watch the run.
    with koinii.open(kb or None) as base:
        with progress_bar("Rounds") as progress:

            def on_round(row: dict[str, Any]) -> None:
                progress(row["round"], chosen.settings.rounds)
                time.sleep(pace)

            outcome = simulation.play(base, channel, on_round)
        _save(outcome, csv, plot)
        _report_run(outcome, transcript, as_json)


def _pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        name, equals, text = map(str.strip, pair.partition("="))
        if not (name and equals) or name in pairs:
            raise usage_error(f"{flag} takes NAME=VALUE, once for each name, as in rounds=50.")
        pairs[name] = text
    return pairs


def _value(text: str) -> Any:
    """A number, boolean, string or list as TOML spells it; otherwise the text itself."""
    try:
        return tomllib.loads(f"value = {'0' * text.startswith('.')}{text}")["value"]
    except (ValueError, RecursionError):
        return text


def _values(text: str) -> list[Any]:
    whole = _value(f"[{text}]")
    return whole if isinstance(whole, list) else [_value(part.strip()) for part in text.split(",")]


def _check_outputs(outputs: list[Path], inputs: list[str | None]) -> None:
    taken = [Path(name).expanduser().resolve() for name in inputs if name]
    for output in outputs:
        path = output.expanduser().resolve()
        if path in taken:
            raise usage_error(f"{output} is already another file of this run; choose a new name.")
        if path.is_dir() or not path.parent.is_dir():
            raise usage_error(f"Cannot write {output}; name a file in a folder that exists.")
        taken.append(path)


def _save(outcome: "Result | Sweep", csv: Path | None, plot: Path | None) -> None:
    if csv:
        outcome.to_csv(csv)
    if plot:
        outcome.plot(plot)


def _list_scenarios(as_json: bool) -> None:
    from koinii.simulation import built_in, load

    scenarios: list[Scenario] = [load(name) for name in built_in()]
    rows = [(scenario.name, scenario.settings.description) for scenario in scenarios]
    if as_json:
        print_json([{"name": name, "description": description} for name, description in rows])
    else:
        print_table(("scenario", "description"), rows)


def _report_run(result: "Result", transcript: bool, as_json: bool) -> None:
    summary = result.summary
    if result.refusals:
        first = result.refusals[0]
        tell(
            f"{counted(len(result.refusals), 'illegal move')} became notUnderstood. The first was "
            f"{first.agent}'s, in round {first.round}: {first.message}"
        )
    if as_json:
        report = {"scenario": result.scenario.name, "seed": result.seed}
        report |= {"channel": result.channel.name, "summary": summary}
        report |= {"positions": result.positions, "influence": result.influence}
        report |= {"measures": result.measures}
        print_json(report | ({"transcript": result.transcript} if transcript else {}))
        return
    if transcript:
        print_table(
            ("round", "handle", "agent", "op", "target", "content"),
            (
                (m["round"], m["handle"], m["agent"], m["op"], m.get("target"), _gist(m))
                for m in result.transcript
            ),
        )
        say()
    ending = "until no one had more to say" if result.quiescent else "the most allowed"
    say(
        f"{result.scenario.name}, seed {result.seed}: "
        f"{counted(len(result.scenario.names), 'agent')} made {counted(summary['moves'], 'move')} "
        f"in {counted(summary['rounds'], 'round')}, {ending}."
    )
    if positions := result.positions:
        say()
        print_table(
            ("issue", "for", "against", "ruling"),
            (
                (issue, _names(sides["for"]), _names(sides["against"]), sides["ruling"] or "-")
                for issue, sides in positions.items()
            ),
        )
    say()
    shares = [name for name in ("agreement", "accuracy") if summary[name] is not None]
    parts = [f"{name} {summary[name]:.0%}" for name in shares]
    parts.append(counted(summary["open_disputes"], "open dispute"))
    if leader := summary["top_influencer"]:
        parts.append(f"most influence: {leader} ({summary['influence']:.0%})")
    line = ", ".join(parts)
    say(f"{line[0].upper()}{line[1:]}.")


def _gist(move: dict[str, Any]) -> Any:
    return move.get("content", move.get("sentence"))


def _names(names: list[str]) -> str:
    return counted(len(names), "agent") if len(names) > _MOST_NAMES else ", ".join(names) or "-"


def _report_sweep(sweep: "Sweep", as_json: bool) -> None:
    means = sweep.means
    if as_json:
        print_json({"scenario": sweep.scenario.name, "means": means, "runs": sweep.runs})
        return
    exact = (*sweep.varied, "runs")
    print_table(
        list(means[0]),
        (
            [cell if name in exact or cell is None else f"{cell:.2f}" for name, cell in row.items()]
            for row in means
        ),
    )
