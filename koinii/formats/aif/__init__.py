"""Importing argument maps in the Argument Interchange Format, AIF and xAIF.

`documents` reads each file, `graph` merges them, `dialogue` finds who spoke when, `script` puts
the steps in order, and `player` makes the moves.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from contexts.errors import KoiniiError, excerpt
from contexts.names import is_built_in, is_context_name
from contexts.terms import normal_text
from koinii.channel import Channel
from koinii.formats.aif.census import census
from koinii.formats.aif.dialogue import Dialogue
from koinii.formats.aif.documents import read_document
from koinii.formats.aif.graph import CONFLICT, INFERENCE, PROPOSITION, TYPES, Graph, Node, of_type
from koinii.formats.aif.player import Player, Unplayable
from koinii.formats.aif.script import Relation, Utterance, write_script
from koinii.formats.aif.speakers import Roster
from koinii.formats.report import ImportReport, Progress, Skipped

if TYPE_CHECKING:
    from koinii.knowledge_base import KnowledgeBase

_RELATIONS = {INFERENCE: "inference", CONFLICT: "conflict"}
_LONGEST_FOLDER_NAME = 100


def import_maps(
    kb: "KnowledgeBase",
    files: list[Path],
    *,
    channel: str | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Import maps as moves, all or nothing. Importing them again adds nothing.

    They go into `channel`, or else into one for each folder: maps/town-hall gives CxTownHall.
    """
    paths = list({Path(file).resolve(): Path(file) for file in files}.values())
    report = ImportReport(files=len(paths))
    with kb.transaction():
        before = kb.engine.journal.last_handle
        graphs: dict[str, Graph] = defaultdict(Graph)
        for path in paths:
            name = kb.channel(_channel_for(kb, path) if channel is None else channel).name
            graphs[name].add(path, read_document(path))
            report.counts[f"maps into {name}"] += 1
        scripts = [_prepare(kb.channel(name), graph) for name, graph in graphs.items()]
        done, total = 0, sum(len(script) for _, script in scripts)
        for graph, (player, script) in zip(graphs.values(), scripts, strict=True):
            report.counts.update(census(graph))
            for _ in _play(player, script, graph, report):
                done += 1
                if progress:
                    progress(done, total)
        report.added = kb.engine.journal.last_handle - before
    return report


def _channel_for(kb: "KnowledgeBase", path: Path) -> str:
    folder = path.resolve().parent.name.encode(errors="ignore").decode()
    words = re.findall(r"[^\W_]+", normal_text(folder)[:_LONGEST_FOLDER_NAME])
    name = "".join(filter(str.isalnum, "".join(word[0].upper() + word[1:] for word in words)))
    name = "Cx" + name
    while not is_context_name(name) or is_built_in(name) or kb.directory.owner(name) is not None:
        name = "CxMaps" + name[2:]
    return name


def _prepare(channel: Channel, graph: Graph) -> tuple[Player, list[Utterance | Relation]]:
    dialogue = Dialogue(graph, Roster(channel.members()))
    return Player(channel, dialogue), write_script(graph, dialogue)


def _play(
    player: Player, script: list[Utterance | Relation], graph: Graph, report: ImportReport
) -> Iterator[None]:
    """Make the moves and account for them, yielding after each step."""
    first_skipped = len(report.skipped)
    for step in script:
        if isinstance(step, Relation):
            with _accounted(report, _RELATIONS[step.node.type], step.node):
                player.relate(step)
        else:
            with _accounted(report, step.force.name.lower(), step.illocution):
                player.utter(step)
        yield
    # Those that no one said and that nothing is about.
    for node in of_type(graph.nodes, PROPOSITION):
        with _accounted(report, "proposition", node):
            player.sayings(node)
    report.skipped += [
        Skipped("node", node.where, f"its type, {excerpt(node.type)}, is not one of AIF's")
        for node in graph.nodes
        if node.type not in TYPES
    ]

    kinds = [skipped.kind for skipped in report.skipped[first_skipped:]]
    for node_type, kind in _RELATIONS.items():
        found, skipped = len(of_type(graph.nodes, node_type)), kinds.count(kind)
        report.counts[f"{kind}s"] += found
        report.counts[f"{kind}s imported"] += found - skipped
        report.counts[f"{kind}s skipped"] += skipped


@contextmanager
def _accounted(report: ImportReport, kind: str, node: Node) -> Iterator[None]:
    try:
        yield
    except Unplayable as reason:
        report.skipped.append(Skipped(kind, node.where, str(reason)))
    except KoiniiError as error:
        raise KoiniiError(error.code, f"{node.where}: {error.message}") from None
