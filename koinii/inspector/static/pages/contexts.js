// The context lattice, and what one context holds.

import { read, readPage } from "../api.js";
import { el } from "../dom.js";
import { arrow, box, canvas } from "../drawing.js";
import { moveCard } from "../moves.js";
import { counted, empty, heading, pager } from "../parts.js";
import { href } from "../route.js";

const WIDTH = 230, HEIGHT = 44, ACROSS = 80, DOWN = 8, HIGHEST_START = 200;

export async function contexts({ argument: name }) {
  const [lattice, contents] = await Promise.all([read("lattice", { name }), name && readPage("contents", { name })]);
  return [
    heading(name || "Contexts", "An arrow leads from a context to one that it sees, and so inherits from. Open a context to read what it holds."),
    el(
      "section.card",
      null,
      picture(lattice),
      lattice.left_out > 0 && el("p.muted", null, `Not drawn: ${counted(lattice.left_out, "more context")}. Choose a channel or an agent to see its part.`),
    ),
    contents && [
      el("div.panel-head", null, el("h2", null, `Stored in ${name}`), el("a", { href: href("threads", "", { cx: name }) }, "Read all that it sees →")),
      contents.items.length ? contents.items.map((card) => moveCard(card)) : empty("Nothing of its own", `Nothing is stored in ${name} itself.`),
      pager(contents.cursor),
    ],
  ];
}

function picture({ nodes, edges, focus }) {
  const columns = [...Map.groupBy(nodes, (node) => node.rank).values()];
  const height = Math.max(1, ...columns.map((column) => column.length)) * (HEIGHT + DOWN) - DOWN;
  const places = new Map();
  columns.forEach((column, across) => {
    const top = Math.min(HIGHEST_START, (height + DOWN - column.length * (HEIGHT + DOWN)) / 2);
    column.forEach((node, down) => {
      places.set(node.name, { x: across * (WIDTH + ACROSS), y: top + down * (HEIGHT + DOWN), width: WIDTH, height: HEIGHT });
    });
  });
  const arrows = edges.map((ends) => {
    const [from, to] = ends.map((name) => places.get(name));
    const [leaves, arrives] = from.x < to.x ? [WIDTH, 0] : [0, WIDTH];
    return arrow({ x: from.x + leaves, y: from.y + HEIGHT / 2 }, { x: to.x + arrives, y: to.y + HEIGHT / 2 }, ends.includes(focus) ? "near" : "faint");
  });
  const boxes = nodes.map(({ name, kind, agent }) => box(places.get(name), el(
    `a.node.${agent ? "of-agent" : kind}${name === focus ? ".focus" : ""}`,
    { href: href("contexts", name), title: agent ? `${name}, where ${agent} writes` : name, "data-item": true },
    el("bdi.name", null, agent ?? name),
    el("span.line", null, el("bdi", null, agent ? name : kind)),
  )));
  return canvas(Math.max(1, columns.length) * (WIDTH + ACROSS) - ACROSS, height, "Context lattice", arrows, boxes);
}
