// The agents, and one agent's positions and moves.

import { read, readPage } from "../api.js";
import { el } from "../dom.js";
import { agentLink, avatar, contextLink, move, moveCard } from "../moves.js";
import { counted, empty, facts, heading, pager, panel, scope, tabs } from "../parts.js";
import { href } from "../route.js";

export async function agents({ parameters: { after, q } }) {
  const page = await read("agents", { after, q });
  const filter = el("input", { id: "agent-filter", type: "search", value: q, placeholder: "Filter by name", "aria-label": "Filter by name" });
  const submit = (event) => {
    event.preventDefault();
    location.hash = href("agents", "", { q: filter.value });
  };
  return [
    el(
      "div.panel-head",
      null,
      heading("Agents", `${counted(page.total, "agent")}${scope()}, each with its latest move.`),
      (q || page.cursor || after) && el("form", { onsubmit: submit }, filter),
    ),
    page.items.length ? el("div.tiles", null, page.items.map(tile)) : empty("No agents", q ? "No name has those letters." : `No one has joined${scope()}.`),
    pager(page.cursor, "after", ["First", "Next"]),
  ];
}

function tile({ name, last: [last] }) {
  const node = el("article.card", null, last
    ? move({ ...last, agent: name, cites: last.cites.slice(0, 1) }, { brief: true })
    : [agentLink(name), el("p.muted", null, "Has said nothing.")]);
  node.querySelector("a").dataset.item = "";
  return node;
}

export async function agent({ argument: name, parameters: { show } }) {
  const all = show === "moves";
  const { agent: profile, items, cursor } = await readPage(all ? "agent-moves" : "positions", { name });
  const shown = (card) => card.how === "endorse"
    ? el("article.card", null, el("p.eyebrow", null, "Endorsed"), move(card, { item: true }))
    : moveCard(card);
  const links = (names) => names.length && names.map((context) => el("div", null, contextLink(context)));
  return [
    heading([avatar(profile.name), profile.display_name], all ? `Every move${scope()}, removed ones included.` : `What this agent has claimed, answered or endorsed${scope()}, and still holds.`),
    tabs("Show", [["Positions", href("agent", name), !all], ["All moves", href("agent", name, { show: "moves" }), all]]),
    el(
      "div.columns",
      null,
      el("div.list", null, items.length ? items.map(shown) : empty(all ? "No moves" : "No positions", `There are none${scope()}.`), pager(cursor)),
      el("aside", null, panel("Agent", facts([
        ["Name", profile.name],
        ["Trust", profile.trust?.toString()],
        ["Channels", links(profile.channels) || null],
        ["Writes in", links(profile.contexts) || null],
      ]))),
    ),
  ];
}
