// The furniture of a page: headings, panels, empty states and paging.

import { el } from "./dom.js";
import { current, here } from "./route.js";

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const when = (time) => (time ? TIME.format(new Date(time)) : "");
export const number = (count) => count.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export function heading(title, lead) {
  return el("div.heading", null, el("h1", null, title), lead && el("p.muted", null, lead));
}

export function panel(title, ...children) {
  return el("section.card", { "aria-label": title }, el("h2", null, title), children);
}

export function empty(title, advice, ...children) {
  return el("div.card.empty", null, el("h2", null, title), el("p.muted", null, advice), children);
}

export function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return el("dl.facts", null, given.map(([name, value]) => [el("dt", null, name), el("dd", null, value)]));
}

/** Where and when the reader is looking, to end a sentence. */
export function scope() {
  const { cx, at } = current().parameters;
  return `${cx ? ` in ${cx}` : ""}${at ? ` as of commit ${at}` : ""}`;
}

/** Each tab is a title, its link, and whether it is the current one. */
export function tabs(label, choices) {
  const link = ([title, href, isCurrent]) => el("a", { href, "aria-current": isCurrent && "page" }, title);
  return el("nav.tabs", { "aria-label": label }, choices.map(link));
}

export function pager(cursor, parameter = "before", [first, next] = ["Newest", "Older"], start = null) {
  const isFirst = !Number(current().parameters[parameter]);
  return (!isFirst || cursor != null) && el(
    "nav.pager",
    { "aria-label": "More" },
    !isFirst && el("a", { href: here({ [parameter]: start }), "data-item": true }, `← ${first}`),
    cursor != null && el("a", { href: here({ [parameter]: cursor }), rel: "next", "data-item": true }, `${next} →`),
  );
}
