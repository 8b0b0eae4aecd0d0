// A channel's threads, beside the latest moves.

import { read, readPage } from "../api.js";
import { el } from "../dom.js";
import { move } from "../moves.js";
import { counted, empty, heading, pager, panel, scope, tabs } from "../parts.js";
import { href } from "../route.js";

const KINDS = {
  answer: ["answer"],
  justify: ["reason"],
  endorse: ["endorsement"],
  dispute: ["dispute"],
  vote: ["vote"],
  gone: ["removed reply", "removed replies"],
};

export async function threads({ parameters: { after } }) {
  const [page, latest] = await Promise.all([readPage("threads", {}, after ? "after" : "before"), read("latest")]);
  const top = el(
    "div.panel-head",
    null,
    heading("Threads", `Claims, questions and conclusions${scope()}. Open one to see why it stands or falls.`),
    tabs("Order", [["Newest first", href("threads"), !after], ["From the start", href("threads", "", { after: 0 }), Boolean(after)]]),
  );
  const paging = after ? pager(page.cursor, "after", ["Start", "Later"], 0) : pager(page.cursor);
  if (!page.items.length) {
    return [top, empty("Nothing has been said", `There are no moves${scope()}. New ones appear here as they are made.`), paging];
  }
  return [top, el(
    "div.columns",
    null,
    el("div.list", null, page.items.map(thread), paging),
    el("aside.rail", null, panel("Latest moves", latest.items.map(event))),
  )];
}

function thread(root) {
  const total = Object.values(root.counts).reduce((sum, count) => sum + count, 0);
  const counts = Object.entries(KINDS)
    .filter(([kind]) => root.counts[kind])
    .map(([kind, nouns]) => el("span", null, counted(root.counts[kind], ...nouns)));
  return el(
    "article.card",
    null,
    move(root, { item: true }),
    root.replies.map((reply) => move({ ...reply, depth: 1 }, { brief: true })),
    total > root.replies.length && el(
      "div.counts.muted",
      null,
      root.uncounted && `Among the first ${total}:`,
      counts,
      el("a", { href: href("sentex", root.handle) }, "Whole thread →"),
    ),
  );
}

/** A move is shown as it was made, and again when it goes. */
function event(card) {
  const then = card.event === "added" ? { removed: null, believed: true } : {};
  return move({ ...card, ...then, cites: card.cites.slice(0, 1) }, { brief: true });
}
