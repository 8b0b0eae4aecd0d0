// Drawing a move: who, what, how it stands, and what it quotes.

import { el } from "./dom.js";
import { number, when } from "./parts.js";
import { href } from "./route.js";

const VERBS = {
  claim: "claims",
  query: "asks",
  answer: "answers",
  endorse: "endorses",
  dispute: "disputes",
  justify: "gives a reason",
  vote: "votes",
  not_understood: "does not understand",
  refuse: "refuses",
  supersede: "corrects",
  disregard: "disregards",
};
const NOUNS = { query: "question", justify: "reason", endorse: "endorsement", supersede: "correction" };
const REMOVALS = { swept: "swept", unsupported: "no longer follows" };
const ABOUT = { justify: "for", answer: "to", vote: "on" };
const DEEPEST = 6;

export function avatar(name) {
  const node = el("span.avatar", { "aria-hidden": "true", "data-initial": [...name][0].toUpperCase() });
  const hue = [...name].reduce((sum, letter) => (sum * 47 + letter.codePointAt(0)) % 359, 7);
  node.style.setProperty("--hue", hue * 137);
  return node;
}

export function agentLink(name) {
  return el("a.agent", { href: href("agent", name) }, avatar(name), el("bdi", null, name));
}

export function roll({ agents, more_agents }) {
  return [agents.map(agentLink), more_agents > 0 && el("span", null, `and ${number(more_agents)} more`)];
}

export const contextLink = (name) => el("a", { href: href("contexts", name) }, name);
export const handleLink = (handle) => el("a.handle", { href: href("sentex", handle) }, `#${handle}`);

export function badge(standing) {
  // A green tick on everything that no one has answered would read as approval.
  if (standing?.unopposed) return el("span.badge", { title: "Accepted, since nobody opposes it." }, "unopposed");
  return standing && el(`span.badge.${standing.label}`, { title: standing.reason }, standing.label);
}

/** The engine's reason for a standing, with its handles as links. */
export function reasoned(text) {
  return text.split(/#(\d+)/).map((part, place) => (place % 2 ? handleLink(part) : part));
}

export function removalOf(card) {
  const by = card.removed_by && !REMOVALS[card.removal] ? ` by ${card.removed_by}` : "";
  return (REMOVALS[card.removal] ?? card.removal) + by;
}

/** What it says. A move with no words of its own is named by its kind. */
export function words(card, selector = "div.words", attributes = {}) {
  const said = card.words
    ? el(card.plain ? "span" : "code", null, card.words)
    : el("i", null, `${NOUNS[card.op] ?? card.op}${card.target ? ` on #${card.target}` : ""}`);
  const denial = card.negated && [el("span.not", null, "not"), " "];
  return el(selector + (card.words.length > 300 ? ".long" : ""), { dir: "auto", ...attributes }, denial, said);
}

export function linkedWords(card, isItem = false) {
  return words(card, "a.words", { href: href("sentex", card.handle), "data-item": isItem });
}

export function quote(card, lead) {
  const source = `${card.agent ?? card.context} #${card.handle}${card.removed ? `, ${removalOf(card)}` : ""}`;
  return el(
    card.removed ? "div.quote.gone" : "div.quote",
    null,
    lead && el("span.muted", null, `${lead} `),
    linkedWords(card),
    " ",
    el("bdi.muted.source", null, source),
  );
}

function notes(card) {
  return [
    card.removed ? removalOf(card) : !card.believed && "not believed",
    card.monotonic && !card.removed && "monotonic",
    card.confidence != null && `confidence ${card.confidence}`,
    card.valid_from && `from ${when(card.valid_from)}`,
    card.valid_until && `until ${when(card.valid_until)}`,
  ].filter(Boolean);
}

function verbOf(card) {
  if (card.derived) return "concludes";
  if (card.rebuttal) return "holds instead";
  return card.agent ? VERBS[card.op] : "holds";
}

/** `item` makes it a stop for j and k; `brief` leaves out the time; `linked: false` is for its own page. */
export function move(card, { item = false, brief = false, linked = true, verb = verbOf(card) } = {}) {
  const handle = handleLink(card.handle);
  if (item && !card.words) handle.dataset.item = "";
  return el(
    `div.move.depth-${Math.min(card.depth ?? 0, DEEPEST)}${card.removed ? ".gone" : ""}`,
    { "data-handle": card.handle },
    el(
      "div.move-head",
      null,
      card.agent ? agentLink(card.agent) : el("b", null, contextLink(card.context)),
      el(`span.verb.${card.op}`, null, verb),
      badge(card.standing),
      notes(card).map((note) => el("span.badge", null, note)),
      el("span.stamp", null, !brief && `${when(card.time)} · `, handle),
    ),
    card.words && (linked ? linkedWords(card, item) : words(card)),
    card.about && quote(card.about, ABOUT[card.op]),
    card.cites?.map((cited) => quote(cited, "because")),
    card.more != null && el("a.muted", { href: href("sentex", card.handle, { after: card.more || null }) }, "More replies →"),
  );
}

export const moveCard = (card, options) => el("article.card", null, move(card, { item: true, ...options }));
