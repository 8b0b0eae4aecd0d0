// The KIP and SPARQL consoles, which only read.

import { call } from "../api.js";
import { el } from "../dom.js";
import { handleLink } from "../moves.js";
import { counted, heading, number, scope } from "../parts.js";
import { current, here } from "../route.js";

const MOST_ROWS = 500;
const SENTEX = /^urn:koinii:sentex:(\d+)$/;

export const kip = (route) => consolePage(route, {
  name: "KIP",
  lead: "KQL and META commands on the present state of all that you may read. KML is refused.",
  examples: {
    Assertions: "FIND(?a.id, ?a.stance, ?a.mode, ?a.lifecycle.status)\nWHERE { ?a ASSERTION {} }\nLIMIT 20",
    Concepts: "FIND(?c.id, ?c.name)\nWHERE { ?c CONCEPT {} }\nLIMIT 20",
    Primer: "DESCRIBE PRIMER",
  },
  async run(command) {
    const { result } = (await call("api/kip", { command })).results[0];
    if (!Array.isArray(result)) return el("pre", null, JSON.stringify(result, null, 2));
    const rows = result.map((row) => (Array.isArray(row) ? row : [row]));
    const text = (value) => (typeof value === "string" ? value : el("code", null, JSON.stringify(value)));
    const projected = command.match(/^\s*FIND\s*\((.*?)\)\s*WHERE/is)?.[1].split(",") ?? [];
    return table(projected.length === rows[0]?.length ? projected : [], rows, text);
  },
});

export const sparql = (route) => consolePage(route, {
  name: "SPARQL",
  lead: `Queries over the moves${scope()} as RDF, with Koinii's prefixes declared. Updates, LOAD and SERVICE are refused.`,
  examples: {
    "Who disputes what": "SELECT ?who ?claim ?sentence WHERE {\n  ?reply cito:disputes ?claim ; prov:wasAttributedTo/rdfs:label ?who .\n  ?claim koinii:sentence ?sentence\n} LIMIT 50",
    "Moves by agent": "SELECT ?who (COUNT(?move) AS ?moves) WHERE {\n  ?move prov:wasAttributedTo/rdfs:label ?who\n} GROUP BY ?who ORDER BY DESC(?moves)",
  },
  async run(query) {
    const { cx, at } = current().parameters;
    const answer = await call("../sparql", { query, context: cx, as_of: at });
    if (typeof answer === "string") return el("pre", null, answer || "No triples.");
    if ("boolean" in answer) return el("h2", null, answer.boolean ? "Yes" : "No");
    const names = answer.head.vars;
    const rows = answer.results.bindings.map((row) => names.map((name) => row[name]));
    return table(names, rows, (term) => {
      const handle = term?.type === "uri" && term.value.match(SENTEX)?.[1];
      return handle ? handleLink(handle) : typeof term?.value === "object" ? JSON.stringify(term.value) : term?.value;
    });
  },
});

function table(names, rows, cell) {
  const cut = rows.length > MOST_ROWS ? `; the first ${number(MOST_ROWS)} are shown` : "";
  return [
    el("p.muted", null, counted(rows.length, "row") + cut),
    rows.length > 0 && el(
      "table",
      null,
      el("thead", null, el("tr", null, names.map((name) => el("th", { scope: "col" }, name)))),
      el("tbody", null, rows.slice(0, MOST_ROWS).map((row) => el("tr", null, row.map((value) => el("td", null, cell(value)))))),
    ),
  ];
}

function consolePage({ parameters: { q } }, { name, lead, examples, run }) {
  const editor = el("textarea", { id: "query", rows: 7, spellcheck: "false", "aria-label": `${name} query` });
  const results = el("section.card.results", { "aria-label": "Results", "aria-live": "polite", hidden: true });
  const button = el("button.primary", null, "Run");
  editor.value = q ?? Object.values(examples)[0];

  async function submit(event) {
    event.preventDefault();
    if (button.disabled) return;
    history.replaceState(null, "", here({ q: editor.value }));
    button.disabled = true;
    results.hidden = false;
    results.replaceChildren(el("p.muted", null, "Running…"));
    const failed = (error) => el("p.notice.rejected", { role: "alert" }, el("b", null, `${error.code ?? "Error"}: `), error.message);
    results.replaceChildren(el("div", null, await run(editor.value).catch(failed)));
    button.disabled = false;
  }
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
  });
  const samples = Object.entries(examples).map(([title, text]) => el("button", { type: "button", onclick: () => (editor.value = text) }, title));
  return [
    heading(`${name} console`, lead),
    el("form.card.console", { onsubmit: submit }, editor, el("div.actions", null, button, el("span.muted", null, "Ctrl+Enter, or try"), samples)),
    results,
  ];
}
