// The argument graph: the claim on the left, and to its right what supports and attacks it.

import { el } from "./dom.js";
import { arrow, box, canvas } from "./drawing.js";
import { badge, words } from "./moves.js";
import { href } from "./route.js";

const ACROSS = 44, DOWN = 10, LINE = 17, NARROWEST = 190, ROOMY = 230, WIDEST = 340, HIGHEST_ROOT = 220;

export function argumentGraph(nodes, room) {
  const places = nodes.map((node) => ({ node, children: [], relations: new Set(), depth: node.depth }));
  for (const place of places.slice(1)) {
    place.parent = places[place.node.links[0].to];
    place.parent.children.push(place);
    for (const { to, relation } of place.node.links) places[to].relations.add(relation);
  }
  const columns = 1 + Math.max(...places.map((place) => place.depth));
  const width = Math.floor(Math.max(NARROWEST, Math.min(WIDEST, (room + ACROSS) / columns - ACROSS)));
  for (const place of places) {
    Object.assign(place, { x: place.depth * (width + ACROSS), width, height: heightOf(place.node, width) });
  }
  const height = stack(places);
  const across = columns * (width + ACROSS) - ACROSS;
  const picture = canvas(
    across,
    height,
    "Argument graph",
    places.map((place) => place.node.links.map((link) => edge(place, link, places[link.to]))),
    readingOrder(places[0]).map((place) => box(place, nodeOf(place))),
  );
  return [picture, across > room && el("p.muted", null, "Scroll sideways for the rest →")];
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
  const root = places[0], children = root.children;
  const middle = (children[0].y + children.at(-1).y + children.at(-1).height - root.height) / 2;
  root.y = Math.max(0, Math.min(HIGHEST_ROOT, middle, height - root.height));
  return height;
}

function edge({ x, y, height }, { relation, label }, parent) {
  const shift = parent.relations.size > 1 ? (relation === "attacks" ? 9 : -9) : 0;
  const to = { x: parent.x + parent.width, y: parent.y + parent.height / 2 + shift };
  return arrow({ x, y: y + height / 2 }, to, `${relation} ${label === "rejected" ? "fallen" : ""}`);
}

function nodeOf({ node, parent, width }) {
  const { card, kind, label, agents, holders, more, repeated } = node;
  const others = holders > 2 ? ` +${holders - 2}` : "";
  const who = agents.slice(0, 2).join(", ") + others || (kind === "proof" ? "Proof" : card.context);
  const unspoken = kind === "proof" ? "It follows by a rule" : "Reason, from these grounds";
  const relation = parent ? `${node.links[0].relation} #${parent.node.card.handle}` : "in view";
  return el(
    `a.node.${kind}.${label ?? ""}${repeated ? ".repeated" : ""}${parent ? "" : ".focus"}`,
    { href: href("sentex", card.handle), title: `#${card.handle}, ${relation}\n${card.words}` },
    el("span.line", null, el("span", null, width >= ROOMY && `#${card.handle} `, el("bdi", null, who)), label && badge({ label })),
    card.words || !["proof", "reason"].includes(kind) ? words(card) : el("i.words", null, unspoken),
    (repeated || more > 0) && el("span.line", null, el("span", null, repeated ? "also drawn elsewhere" : `${more} more not drawn`)),
  );
}
