"""Who hears whom."""

from random import Random
from typing import Any

from contexts.errors import KoiniiError, excerpt
from koinii.simulation.limits import MAX_LINKS
from koinii.simulation.scenario import Scenario
from koinii.simulation.settings import Network


def hearing(scenario: Scenario, seed: int) -> dict[str, list[str]] | None:
    """Each agent's speakers, in the scenario's order; None if all hear all."""
    network, groups, names = scenario.settings.network, scenario.settings.agents, scenario.names
    speakers: dict[str, list[str]]
    if network.graph is None and network.kind == "complete":
        if all(group.hears is None for group in groups):
            return None
        speakers = dict.fromkeys(names, names)
    else:
        speakers = _from_graph(network, names, Random(f"{seed} network"))
    members = {name: [name] for name in names} | {group.name: group.names for group in groups}
    for group in groups:
        if group.hears is not None:
            heard = [name for entry in dict.fromkeys(group.hears) for name in members[entry]]
            speakers |= dict.fromkeys(group.names, heard)
    _check_links(sum(map(len, speakers.values())))
    place = {name: number for number, name in enumerate(names)}
    return {name: sorted({*speakers[name]} - {name}, key=place.__getitem__) for name in names}


def _check_links(count: int) -> None:
    if count > MAX_LINKS:
        raise KoiniiError(
            "too-large", f"A network may have at most {MAX_LINKS:,} links; make it sparser."
        )


def _from_graph(network: Network, names: list[str], random: Random) -> dict[str, list[str]]:
    seated = random.sample(names, len(names)) if network.shuffle else names
    graph = network.graph
    if graph is None:
        graph = _generate(network, len(names), random)
    if set(graph) <= set(names):
        name_of = {name: name for name in names}
    elif len(graph) == len(names) and not set(graph) & set(names):
        name_of = dict(zip(graph, seated, strict=True))
    else:
        stranger = next(node for node in graph if node not in names)
        raise KoiniiError(
            "bad-scenario",
            f"The graph's node {excerpt(stranger)} is not an agent. Name the nodes after the "
            f"agents, or give one unnamed node for each of the {len(names)}.",
        )
    speakers: dict[str, list[str]] = {name: [] for name in names}
    for speaker, listeners in graph.adjacency():
        for listener in listeners:
            speakers[name_of[listener]].append(name_of[speaker])
    return speakers


def _generate(network: Network, size: int, random: Random) -> Any:
    import networkx as nx

    if network.kind == "line" or size < 2:
        return nx.path_graph(size)
    if network.kind == "ring":
        return nx.cycle_graph(size)
    if network.kind == "star":
        return nx.star_graph(size - 1)
    degree = min(network.degree, size - 1)
    _check_links(degree * size)
    if network.kind == "random":
        return nx.fast_gnp_random_graph(size, degree / (size - 1), seed=random)
    if network.kind == "small-world":
        return nx.watts_strogatz_graph(size, max(degree, 2), network.rewire, seed=random)
    return nx.barabasi_albert_graph(size, max(degree // 2, 1), seed=random)
