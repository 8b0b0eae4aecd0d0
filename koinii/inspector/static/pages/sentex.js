// One sentex: how it stands and why, its replies, its proof, and where it came from.

import { read } from "../api.js";
import { argumentGraph } from "../argument-graph.js";
import { byId, el } from "../dom.js";
import { agentLink, badge, contextLink, move, quote, reasoned, removalOf, roll } from "../moves.js";
import { facts, heading, pager, panel, when } from "../parts.js";
import { here } from "../route.js";

const STATUSES = {
  defeated: "Not believed: a monotonic claim defeats it.",
  unsupported: "Not believed: it rests on something that is not.",
  blocked: "Not believed: an exception to its rule holds.",
  "outside-period": "It does not hold at this time, which is outside its period.",
};
const ROLES = { rule: "gives the rule", premise: "gives the premise", defeater: "defeats it with", record: "records" };
const QUESTIONS = { accepted: "Why is this accepted?", rejected: "Why is this rejected?", undecided: "Why is this undecided?" };
const PADDING = 74;

export async function sentex({ argument: handle, parameters: { after, whole } }) {
  const [page, later] = await Promise.all([read("sentex", { handle, whole }), after && read("replies", { handle, after })]);
  const replies = later || page.thread;
  return [
    heading(QUESTIONS[page.standing?.label] ?? `Sentex #${page.card.handle}`),
    subject(page),
    page.graph?.nodes.length > 1 && graph(page),
    el(
      "div.columns",
      null,
      el(
        "div",
        null,
        page.proof.length > 1 && proof(page),
        panel(
          "Replies",
          replies.items.length ? replies.items.map((reply) => move(reply, { item: true })) : el("p.muted", null, "No one has replied."),
          pager(replies.cursor, "after", ["First replies", "Later replies"]),
        ),
      ),
      el(
        "aside.rail",
        null,
        provenance(page),
        history(page),
        page.cited_by.length > 0 && panel("Cited by", page.cited_by.map((use) => move({ ...use, cites: [] }, { brief: true }))),
      ),
    ),
  ];
}

function subject({ card, standing, sides, status, channel, partial, rebuts, corrects, corrected_by }) {
  const before = card.removed && el("a", { href: here({ at: card.removed - 1 }) }, "See it just before");
  return el(
    "article.card.subject",
    null,
    move(card, { linked: false }),
    rebuts && quote(rebuts, "in dispute of"),
    corrects && quote(corrects, "corrects"),
    corrected_by && quote(corrected_by, "corrected by"),
    standing && el(`p.notice.${standing.label}`, null, badge({ label: standing.label }), `in ${channel}. `, reasoned(standing.reason)),
    sides?.map((side, place) => side.agents.length > 0 && el("div.agents", null, el("span.eyebrow", null, place ? "Against" : "For"), roll(side))),
    card.removed && el("p.notice.rejected", null, `Gone since commit ${card.removed}: ${removalOf(card)}. `, before),
    STATUSES[status] && el("p.notice.undecided", null, STATUSES[status]),
    partial && el("p.notice.undecided", null, "This debate is large, so only the nearest moves are drawn, with no standings. ", el("a", { href: here({ whole: 1 }) }, "Read it all")),
  );
}

function graph({ graph: { nodes, cut } }) {
  const legend = el("div.legend.muted", null, el("span", null, "supports"), el("span.attacks", null, "attacks"));
  return el(
    "section.card",
    { "aria-label": "Argument" },
    el("div.panel-head", null, el("h2", null, "Argument"), legend),
    argumentGraph(nodes, byId("page").clientWidth - PADDING),
    cut && el("p.muted", null, "The graph is cut short. Open a node to go on from there."),
  );
}

function proof({ proof: steps, proof_cut }) {
  const verbOf = (step) => (step.derived && step.role === "premise" ? "concludes" : ROLES[step.role]);
  return panel(
    "Proof",
    steps.slice(1).map((step) => move(step, { item: true, brief: true, verb: verbOf(step) + (step.again ? " (explained elsewhere)" : "") })),
    proof_cut && el("p.muted", null, "The proof is cut short. Open a step to go on from there."),
  );
}

function provenance({ card }) {
  return panel("Provenance", facts([
    ["Sentence", el("code", null, card.sentence)],
    ["Source", card.agent ? agentLink(card.agent) : card.derived ? "Derived" : "Asserted, unsigned"],
    ["Context", contextLink(card.context)],
    ["Belief", card.believed ? (card.monotonic ? "Monotonic" : "Default") : "Not believed"],
    ["Confidence", card.confidence?.toString()],
    ["Valid from", when(card.valid_from)],
    ["Valid until", when(card.valid_until)],
  ]));
}

function history({ card, history: changes }) {
  const told = ({ kind, strength, confidence }) => {
    if (kind !== "changed") return kind === "added" ? "added" : removalOf(card);
    return `now ${strength ?? "not believed"}${confidence == null ? "" : `, confidence ${confidence}`}`;
  };
  return panel("History", facts(changes.map((change) => [
    el("a", { href: here({ at: change.commit }) }, `Commit ${change.commit}`),
    [told(change), el("div.muted", null, when(change.time))],
  ])));
}
