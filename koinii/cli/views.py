"""How each type of result is shown to people. Views take the JSON that operations return."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

from contexts.errors import excerpt
from koinii.cli.output import counted, json_text, print_table, say, tell
from koinii.cli.trees import print_tree
from koinii.operations.results.result import Json
from koinii.operations.results.sentexes import EFFECTS

_ONLY_CITES = re.compile(r"(\(because)?( ?\(sentexHandle \d+\))+\)?")
_DERIVED = "(derived)"
_LONGEST_CLAIM = 120
_LEADS = {"rule": "by rule ", "defeater": "defeated by ", "record": "by record "}


def show(result_type: str, result: Json) -> None:
    """A type with no view of its own is shown as its bare value, or field by field."""
    VIEWS.get(result_type, _fields)(result)


def _fields(result: Json) -> None:
    if "items" in result:
        for item in result["items"]:
            say(_plain(item))
    elif len(result) == 1:
        say(_plain(*result.values()))
    else:
        width = max(map(len, result), default=0)
        for name, value in result.items():
            say(f"{name:{width}}  {_plain(value)}")


def _plain(value: object) -> str:
    return value if isinstance(value, str) else "none" if value is None else json_text(value)


# One move or sentex, in words


def who(sentex: Json) -> str:
    derived = "asserted" in sentex and not sentex["asserted"]
    return sentex.get("creator") or sentex.get("agent") or (_DERIVED if derived else "(owner)")


def said(sentex: Json) -> str:
    """What a move says; or, of a bare reply, what it replies to."""
    if sentex.get("content") is not None:
        return _content(sentex)
    return f"re {excerpt(sentex['about'], 60)}" if sentex.get("about") else sentex["sentence"]


def _content(move: Json) -> str:
    """A ground that only cites other moves is shown as their words."""
    cited = "; ".join(f"#{c['handle']} {who(c)}: {c['content']}" for c in move.get("cites", ()))
    if not cited:
        return str(move["content"])
    return cited if _ONLY_CITES.fullmatch(move["content"]) else f"{move['content']} ({cited})"


def _act(sentex: Json) -> str:
    return f"{sentex['op']} #{sentex['target']}" if sentex.get("target") else sentex["op"]


def _notes(sentex: Json, *, removal: bool = True) -> str:
    notes = [
        f"{word} {_day(sentex[field])}"
        for word, field in (("from", "valid_from"), ("until", "valid_until"))
        if sentex.get(field)
    ]
    if sentex.get("confidence") is not None:
        notes.append(f"confidence {sentex['confidence']:g}")
    if sentex.get("removal"):
        notes += [sentex["removal"]] * removal
    elif sentex["strength"] != "default":
        notes.append(sentex["strength"] or "not believed")
    return f" [{', '.join(notes)}]" if notes else ""


def _day(time: str) -> str:
    return time.removesuffix("T00:00:00Z")


def _second(time: str) -> str:
    return time[:19] + "Z"


def move_line(move: Json) -> str:
    if who(move) == _DERIVED:
        return f"#{move['handle']} derived: {move['sentence']}{_notes(move)}"
    content = _content(move) if "content" in move else None
    if content is None and move["op"] == "claim":
        content = move["sentence"]
    words = "" if content is None else f": {content}"
    return f"#{move['handle']} {who(move)} {_act(move)}{words}{_notes(move)}"


def _sentence(sentex: Json) -> str:
    return f"{sentex['sentence']}{_notes(sentex, removal=False)}"


def _cited(sentex: Json) -> str:
    return f"#{sentex['handle']} {sentex['sentence']} by {who(sentex)}"


def change_line(change: Json) -> str:
    return f"{change['commit']} {_second(change['time'])} {change['kind']} " + move_line(
        change["sentex"]
    )


# The views


def _dispute_move(result: Json) -> None:
    say(str(result["handle"]))
    if result["rebuttal"] is not None:
        tell(f"Its rebuttal is {result['rebuttal']}.")


def _membership(result: Json) -> None:
    say(f"{result['agent']} is in {result['channel']}, and writes {result['context']}.")


def _agents(result: Json) -> None:
    headers = ("Agent", "Display name", "Trust", "Home")
    print_table(headers, (list(agent.values()) for agent in result["items"]))


def _principals(result: Json) -> None:
    def permissions(access: Json) -> str:
        return "; ".join(f"{where}: {', '.join(held)}" for where, held in access["grants"].items())

    print_table(
        ("Principal", "Speaks as", "Clearance", "May"),
        (
            (a["principal"], ", ".join(a["agents"]), a["clearance"], permissions(a) or "nothing")
            for a in result["items"]
        ),
    )


def _audit(result: Json) -> None:
    print_table(
        ("Commit", "Time", "By", "Change"),
        (
            (e["commit"], _second(e["time"]), e["by"] or "(owner)", _audited(e))
            for e in result["items"]
        ),
    )


def _audited(entry: Json) -> str:
    return f"{entry['action']} {entry['subject']}: {entry['detail']}"


def _sentexes(result: Json) -> None:
    print_table(
        ("Handle", "Who", "Context", "Sentence"),
        ((s["handle"], who(s), s["context"], _sentence(s)) for s in result["items"]),
    )


def _sentex(result: Json) -> None:
    if result["sentex"] is None:
        tell("No such sentex stands. `koinii history` shows one that has gone.")
    else:
        _fields(result["sentex"])


def _moves(result: Json) -> None:
    print_table(
        ("Handle", "Who", "Move", "Content"),
        ((m["handle"], who(m), _act(m), said(m) + _notes(m)) for m in result["items"]),
    )


def _inbox(result: Json) -> None:
    def content(move: Json) -> str:
        reasons = "".join(f" because {said(reason)}" for reason in move.get("reasons", ()))
        return said(move) + reasons

    print_table(
        ("Handle", "From", "Move", "Content"),
        ((m["handle"], who(m), _act(m), content(m)) for m in result["items"]),
        empty="Nothing is waiting.",
    )


def _thread(result: Json) -> None:
    print_tree((move["depth"], move_line(move)) for move in result["items"])


def _proof(result: Json) -> None:
    def line(step: Json) -> str:
        sentex, lead = step["sentex"], _LEADS.get(step["role"], "")
        text = excerpt(sentex["sentence"]) if step["role"] == "record" else sentex["sentence"]
        return f"{lead}#{sentex['handle']} {text} [{step['note']}]"

    print_tree((step["depth"], line(step)) for step in result["items"])


def _bindings(result: Json) -> None:
    rows = iter(result["items"])
    first = next(rows, None)
    if not first:
        say("no" if first is None else "yes")
        return
    print_table(list(first), ([row[name] for name in first] for row in chain([first], rows)))


def _changes(result: Json) -> None:
    print_table(
        ("Commit", "Time", "Change", "Move"),
        (
            (c["commit"], _second(c["time"]), c["kind"], move_line(c["sentex"]))
            for c in result["items"]
        ),
    )


def _retraction(result: Json) -> None:
    say(f"Removed {counted(len(result['removed']), 'sentex', 'sentexes')}.")
    _removed(result["removed"])


def _removed(sentexes: list[Json]) -> None:
    # Plain lines, since a retraction is a move, and rich takes long to load.
    for sentex in sentexes:
        say("  " + move_line(sentex))


def _trees(items: Iterable[list[tuple[int, str]]], empty: str) -> None:
    shown = False
    for nodes in items:
        print_tree(nodes)
        shown = True
    if not shown:
        tell(empty)


def _disputes(result: Json) -> None:
    def side(stance: str, agents: list[str], claims: list[Json]) -> tuple[int, str]:
        handles = " ".join(f"#{claim['handle']}" for claim in claims)
        return 1, f"{stance}: {', '.join(agents) or 'no agent'} ({handles})"

    def nodes(dispute: Json) -> list[tuple[int, str]]:
        rival = dispute["counterclaims"][0]["sentence"]
        against = "against" if dispute["kind"] == "negation" else f"for {rival}"
        return [
            (0, f"{dispute['sentence']} [{dispute['kind']}, {dispute['state']}]"),
            side("for", dispute["supporters"], dispute["claims"]),
            side(against, dispute["opponents"], dispute["counterclaims"]),
        ]

    _trees(map(nodes, result["items"]), "No disputes.")


def _clashes(result: Json) -> None:
    print_table(
        ("Kind", "One side", "The other"),
        ((clash["kind"], *map(_cited, clash["sides"])) for clash in result["items"]),
    )


def _standings(result: Json) -> None:
    def row(standing: Json) -> tuple[object, ...]:
        # The labels are the point, and one long claim would push the rest off the screen.
        sentex = standing["sentex"]
        claim = excerpt(said(sentex), _LONGEST_CLAIM)
        return sentex["handle"], who(sentex), claim, standing["label"], standing["reason"]

    print_table(("Handle", "Who", "Claim", "Standing", "Reason"), map(row, result["items"]))


def _candidates(result: Json) -> None:
    print_table(
        ("Predicate", "Subject", "Value", "Given by"),
        (
            (candidate["predicate"], candidate["subject"], value, ", ".join(givers))
            for candidate in result["items"]
            for value, givers in candidate["values"].items()
        ),
    )


def _contested(result: Json) -> None:
    def nodes(item: Json) -> list[tuple[int, str]]:
        premises = [(1, f"rests on {_cited(premise)}") for premise in item["premises"]]
        return [(0, f"#{item['conclusion']['handle']} {item['conclusion']['sentence']}"), *premises]

    _trees(map(nodes, result["items"]), "No conclusion is contested.")


def _tally(result: Json) -> None:
    say(f"{result['for']} for, {result['against']} against")


def _ruling(result: Json) -> None:
    if "outcome" in result:
        settled = "a tie settles nothing" if result["handle"] is None else "the majority rules"
        tell(f"{result['for']} for, {result['against']} against: {settled}.")
    if result["handle"] is not None:
        say(str(result["handle"]))
    for handle in result["withdrawn"]:
        tell(f"The earlier ruling {handle} is withdrawn.")


def _batch(result: Json) -> None:
    say(f"Ran {counted(len(result['results']), 'operation')}.")
    for label, handle in result["labels"].items():
        say(f"  {label}: {handle}")


def _preview(result: Json) -> None:
    print_table(
        ("Would be", "Who", "Context", "Sentence"),
        (
            (effect, who(s), s["context"], s["sentence"])
            for effect in EFFECTS
            for s in result[effect]
        ),
        empty="Nothing would change.",
    )


VIEWS: dict[str, Callable[[Json], None]] = {
    "access": lambda access: _principals({"items": [access]}),
    "agents": _agents,
    "audit": _audit,
    "batch": _batch,
    "bindings": _bindings,
    "candidates": _candidates,
    "changes": _changes,
    "clashes": _clashes,
    "contested": _contested,
    "dispute": _dispute_move,
    "disputes": _disputes,
    "inbox": _inbox,
    "majority": _ruling,
    "membership": _membership,
    "moves": _moves,
    "preview": _preview,
    "principals": _principals,
    "proof": _proof,
    "retraction": _retraction,
    "ruling": _ruling,
    "sentex": _sentex,
    "sentexes": _sentexes,
    "standings": _standings,
    "tally": _tally,
    "thread": _thread,
}
