"""The report's markup. It is built as elements, so what users wrote can only ever be text."""

from xml.etree.ElementTree import Element

from koinii.inspector.reads.lens import Json

_VERBS = {
    "claim": "claims",
    "query": "asks",
    "answer": "answers",
    "endorse": "endorses",
    "dispute": "disputes",
    "justify": "gives a reason",
    "vote": "votes",
    "not_understood": "does not understand",
    "refuse": "refuses",
    "supersede": "corrects",
    "disregard": "disregards",
}
_ROLES = {"rule": "by rule", "premise": "from", "defeater": "defeated by", "record": "by record"}
_DEEPEST = 6


def tag(name: str, classes: str, *children: Element | str | None, **attributes: str) -> Element:
    element = Element(name, {"class": classes, **attributes} if classes else attributes)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def moment(time: str | None) -> str:
    return f"{time[:10]} {time[11:16]} UTC" if time else "before anything was stored"


def heading(title: str, when: str, counts: dict[str, int]) -> Element:
    links = [
        tag("a", "", tag("b", "", f"{count:,}"), f" {noun}{'s' * (count != 1)}", href=_top(noun))
        for noun, count in counts.items()
    ]
    kind, lead = tag("p", "eyebrow", "Koinii report"), tag("p", "muted", when)
    return tag("header", "", kind, tag("h1", "", title), lead, tag("nav", "figures", *links))


def _top(noun: str) -> str:
    return f"#{noun.replace(' ', '-')}s"


def section(noun: str, count: int, more: bool) -> Element:
    note = None if count else "None."
    if more:
        note = f"Only the newest {count:,} are here. Export one --context, or use koinii inspect."
    title = tag("h2", "", f"{noun.capitalize()}s", id=_top(noun)[1:])
    return tag("div", "section", title, tag("p", "muted", note) if note else None)


def _words(card: Json) -> Element | None:
    if not card["words"]:
        return None
    denial = tag("span", "not", "not") if card["negated"] else None
    words = tag("span" if card["plain"] else "code", "", card["words"])
    return tag("div", "words", denial, " " if card["negated"] else None, words, dir="auto")


def _link(card: Json) -> Element:
    return tag("a", "handle", f"#{card['handle']}", href=f"#move-{card['handle']}")


def _standing(standing: Json | None) -> Element | None:
    if standing is None:
        return None
    if standing["unopposed"]:
        return tag("span", "badge", "unopposed")
    return tag("span", f"badge {standing['label']}", standing["label"])


def _quote(card: Json, lead: str = "because") -> Element:
    opening = tag("span", "muted", f"{lead} ")
    source = tag("span", "muted source", f"{card['agent'] or card['context']} ", _link(card))
    return tag("div", "quote gone" if card["removed"] else "quote", opening, _words(card), source)


def _move(card: Json, anchored: set[int] | None = None) -> Element:
    notes = [f"confidence {card['confidence']:g}"] if card["confidence"] is not None else []
    notes += [f"{end} {moment(at)}" for end in ("from", "until") if (at := card[f"valid_{end}"])]
    if card["removed"]:
        notes.append(card["removal"] + (f" by {card['removed_by']}" if card["removed_by"] else ""))
    elif not card["believed"]:
        notes.append("not believed")
    head = tag(
        "div",
        "move-head",
        tag("b", "", card["agent"] or card["context"]),
        tag("span", f"verb {card['op']}", "concludes" if card["derived"] else _VERBS[card["op"]]),
        _standing(card.get("standing")),
        *(tag("span", "badge", note) for note in notes),
        tag("span", "stamp", moment(card["time"]), " ", _link(card)),
    )
    depth = min(card.get("depth", 0), _DEEPEST)
    classes = f"move depth-{depth}" + " gone" * bool(card["removed"])
    element = tag("div", classes, head, _words(card), *map(_quote, card["cites"]))
    if card.get("more") is not None:
        element.append(tag("p", "muted", "Its further replies are left out."))
    if anchored is not None and card["handle"] not in anchored:
        anchored.add(card["handle"])
        element.set("id", f"move-{card['handle']}")
    return element


def thread(opener: Json, replies: Json, proof: list[Json], anchored: set[int]) -> Element:
    first, standing = _move(opener | {"more": replies["cursor"]}, anchored), opener["standing"]
    first.extend(_quote(step, _ROLES[step["role"]]) for step in proof)
    if standing and standing["label"] != "accepted":
        first.append(tag("p", "muted", standing["reason"]))
    return tag("article", "card", first, *(_move(reply, anchored) for reply in replies["items"]))


def _side(title: str, side: Json) -> Element:
    agents = ", ".join(side["agents"]) or "No agent"
    agents += f" and {side['more_agents']:,} more" if side["more_agents"] else ""
    standing = side["standing"]
    return tag(
        "section",
        "side",
        tag("div", "side-head", tag("span", "eyebrow", title), _standing(standing)),
        tag("p", "", agents),
        *map(_move, side["grounds"]),
        tag("p", "muted", "More grounds are in its thread.") if side["more_grounds"] else None,
    )


def dispute(shown: Json) -> Element:
    pro, con = shown["sides"]
    rival = None if shown["kind"] == "negation" else _quote(con["claim"], "against")
    state = tag("div", "move-head", tag("span", "badge", shown["state"]), _link(pro["claim"]))
    head = tag("div", "dispute-head", _words(pro["claim"]), state)
    sides = tag("div", "sides", _side("For", pro), _side("Against", con))
    reason = tag("p", "muted", pro["standing"]["reason"]) if pro["standing"] else None
    return tag("article", "card dispute", head, rival, reason, sides)


def agents(seats: dict[str, list[str]]) -> Element:
    items = [
        tag("li", "", tag("b", "", name), " ", tag("span", "muted", ", ".join(contexts)))
        for name, contexts in seats.items()
    ]
    return tag("ul", "roll", *items)
