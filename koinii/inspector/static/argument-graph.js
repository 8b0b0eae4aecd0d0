// The argument graph: the claim on the left, and to its right what supports and attacks it.

import { el } from "./dom.js";
import { arrow, box, canvas } from "./drawing.js";
import { badge, words } from "./moves.js";
import { href } from "./route.js";

const ACROSS = 44, DOWN = 10, LINE = 17, NARROWEST = 190, WIDEST = 340;

export function argumentGraph(nodes, room) {
  const places = nodes.map((node) => ({ node, children: [], depth: 0 }));
  for (const place of places.slice(1)) {
    place.parent = places[place.node.parent];
    place.parent.children.push(place);
    place.depth = place.parent.depth + 1;
  }
  const columns = 1 + Math.max(...places.map((place) => place.depth));
  const width = Math.floor(Math.max(NARROWEST, Math.min(WIDEST, (room + ACROSS) / columns - ACROSS)));
  for (const place of places) {
    Object.assign(place, { x: place.depth * (width + ACROSS), width, height: heightOf(place.node, width) });
  }
  const height = stack(places);
  return canvas(
    columns * (width + ACROSS) - ACROSS,
    height,
    "Argument graph",
    places.slice(1).map(edge),
    readingOrder(places[0]).map((place) => box(place, nodeOf(place))),
  );
}

const readingOrder = (place) => [place, ...place.children.flatMap(readingOrder)];

function heightOf({ card, more, repeated }, width) {
  const perLine = (width - 24) / (card.plain ? 7 : 7.6);
  const lines = Math.min(4, Math.ceil(((card.words.length || 1) + 5 * card.negated) / perLine));
  return 12 + LINE * (1 + lines + Boolean(more || repeated));
}

/** Each box goes as high as its column allows, with a parent level with its first children. */
function stack(places) {
  const floors = [];
  const settle = (place, wanted) => {
    place.y = Math.max(wanted, floors[place.depth] ?? 0);
    for (const child of place.children) settle(child, place.y);
    if (place.children.length && place.depth) {
      const [first, last] = [place.children[0], place.children.at(-1)];
      place.y = Math.max(place.y, (first.y + last.y + last.height - place.height) / 2);
    }
    floors[place.depth] = place.y + place.height + DOWN;
  };
  settle(places[0], 0);
  const height = Math.max(...floors) - DOWN;
  // The claim stays on the first screen, however tall the graph.
  places[0].y = Math.min(140, ((floors[1] ?? floors[0]) - DOWN - places[0].height) / 2);
  places[0].y = Math.max(0, places[0].y);
  return height;
}

function edge({ node, parent, x, y, height }) {
  const mixed = new Set(parent.children.map((child) => child.node.relation)).size > 1;
  const shift = mixed ? (node.relation === "attacks" ? 9 : -9) : 0;
  const to = { x: parent.x + parent.width, y: parent.y + parent.height / 2 + shift };
  return arrow({ x, y: y + height / 2 }, to, `${node.relation} ${node.link === "rejected" ? "fallen" : ""}`);
}

function nodeOf({ node, parent }) {
  const { card, kind, label, agents, holders, more, repeated } = node;
  const others = holders > 2 ? ` +${holders - 2}` : "";
  const who = agents.slice(0, 2).join(", ") + others || (kind === "proof" ? "Proof" : card.context);
  const unspoken = kind === "proof" ? "It follows by a rule" : "Reason, from these grounds";
  const relation = parent ? `${node.relation} #${parent.node.card.handle}` : "in view";
  return el(
    `a.node.${kind}.${label}${repeated ? ".repeated" : ""}${parent ? "" : ".focus"}`,
    { href: href("sentex", card.handle), title: `#${card.handle}, ${relation}\n${card.words}` },
    el("span.line", null, el("bdi", null, who), badge({ label })),
    card.words || !["proof", "reason"].includes(kind) ? words(card) : el("i.words", null, unspoken),
    (repeated || more > 0) && el("span.line", null, el("span", null, repeated ? "also drawn elsewhere" : `+${more} more: open it`)),
  );
}
