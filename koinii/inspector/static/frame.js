// The bar at the top: pages, channel, search and theme.

import { byId, el } from "./dom.js";
import { current, here, href } from "./route.js";

const SECTIONS = { threads: "Threads", disputes: "Disputes", agents: "Agents", contexts: "Contexts", kip: "KIP", sparql: "SPARQL" };
const SECTION_OF = { agent: "agents", sentex: "threads" };
const THEME = "koinii theme";

export function buildFrame() {
  const root = document.documentElement;
  if (localStorage.getItem(THEME)) root.dataset.theme = localStorage.getItem(THEME);
  byId("theme").addEventListener("click", () => {
    const shown = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    localStorage.setItem(THEME, (root.dataset.theme = shown === "dark" ? "light" : "dark"));
  });
  byId("nav").append(...Object.values(SECTIONS).map((title) => el("a", null, title)));
  byId("help").addEventListener("click", () => byId("keys").showModal());
  byId("skip").addEventListener("click", () => byId("page").focus());
  byId("channel").addEventListener("change", ({ target }) => {
    location.hash = here({ cx: target.value, before: null, after: null });
  });
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    const q = event.target.elements.q.value.trim();
    location.hash = /^#\d+$/.test(q) ? href("sentex", q.slice(1)) : href("search", "", { q });
  });
}

export function showPlace() {
  const { page, parameters } = current();
  Object.keys(SECTIONS).forEach((section, place) => {
    const link = byId("nav").children[place];
    link.href = href(section);
    link.ariaCurrent = section === (SECTION_OF[page] ?? page) ? "page" : null;
  });
  const field = byId("search").elements.q;
  if (field !== document.activeElement) field.value = page === "search" ? parameters.q ?? "" : "";
}

export function showOutline({ title, channels }) {
  const { cx = "" } = current().parameters;
  const picker = byId("channel");
  const names = [...new Set(["", ...channels, cx])];
  // Left alone if it can be, since a live update would close it under the reader's hand.
  if (names.join() !== [...picker.options].map((option) => option.value).join() || !picker.length) {
    picker.replaceChildren(...names.map((name) => el("option", { value: name }, name || "All channels")));
  }
  if (picker.value !== cx) picker.value = cx;
  byId("title").textContent = title;
}
