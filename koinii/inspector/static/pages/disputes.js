// Open disputes: the two sides, who is on each, and their grounds.

import { readPage } from "../api.js";
import { el } from "../dom.js";
import { badge, linkedWords, move, quote, reasoned, roll } from "../moves.js";
import { empty, heading, pager, scope } from "../parts.js";
import { current, href } from "../route.js";

export async function disputes() {
  const page = await readPage("disputes");
  return [
    heading("Open disputes", `Sentences that are both held and opposed${scope()}, most recently opposed first.`),
    page.items.length ? page.items.map(dispute) : empty("No open disputes", `Nothing that is believed${scope()} is also opposed.`),
    pager(page.cursor),
  ];
}

function dispute({ kind, state, conflict, channel, sides: [pro, con] }) {
  const notes = [!current().parameters.cx && channel, kind !== "negation" && kind, conflict && "both monotonic", state];
  return el(
    "article.card.dispute",
    null,
    el(
      "div.dispute-head",
      null,
      linkedWords(pro.claim, true),
      el("div.move-head", null, notes.map((note) => note && el("span.badge", null, note)), el("a", { href: href("sentex", pro.claim.handle) }, "Argument →")),
    ),
    kind !== "negation" && quote(con.claim, "against"),
    pro.standing && el("p.muted", null, reasoned(pro.standing.reason)),
    el("div.sides", null, side("For", pro), side("Against", con)),
  );
}

function side(title, { claim, standing, grounds, more_grounds, derived, ...backers }) {
  return el(
    "section.side",
    { "aria-label": title },
    el("div.side-head", null, el("span.eyebrow", null, title), badge(standing)),
    el("div.agents", null, roll(backers), derived && el("span.muted", null, backers.agents.length ? "and by a rule" : "By a rule")),
    grounds.map((ground) => move(ground, { brief: true })),
    !grounds.length && !derived && el("p.muted", null, el("i", null, "No grounds given.")),
    more_grounds && el("p", null, el("a.muted", { href: href("sentex", claim.handle) }, "More grounds →")),
  );
}
