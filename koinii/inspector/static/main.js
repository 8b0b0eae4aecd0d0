// Starts the inspector, and draws the page that the address names.

import { Refusal, read, takeToken } from "./api.js";
import { byId, el } from "./dom.js";
import { buildFrame, showOutline, showPlace } from "./frame.js";
import { listenForKeys } from "./keys.js";
import { agent, agents } from "./pages/agents.js";
import { kip, sparql } from "./pages/consoles.js";
import { contexts } from "./pages/contexts.js";
import { disputes } from "./pages/disputes.js";
import { search } from "./pages/search.js";
import { sentex } from "./pages/sentex.js";
import { threads } from "./pages/threads.js";
import { trouble } from "./pages/trouble.js";
import { current } from "./route.js";
import { Timeline } from "./timeline.js";

const PAGES = new Map(Object.entries({ threads, disputes, sentex, agents, agent, contexts, search, kip, sparql }));
const CONSOLES = ["kip", "sparql"];
const main = byId("page");
const timeline = new Timeline(() => redraw(false));
let drawing = null, isStale = false, hasMoved = false;

/** One drawing at a time: a drag of the slider or a flood of commits is caught up with at the end. */
function redraw(moved) {
  isStale = true;
  hasMoved ||= moved;
  drawing ??= (async () => {
    main.ariaBusy = "true";
    while (isStale) {
      const isNewPage = hasMoved;
      isStale = hasMoved = false;
      await draw(isNewPage);
    }
    main.ariaBusy = "false";
    drawing = null;
  })();
  return drawing;
}

async function contentOf(route) {
  if (!PAGES.has(route.page)) throw new Refusal({ code: "not-found", message: "The inspector has no such page." });
  return PAGES.get(route.page)(route);
}

async function draw(isNewPage) {
  const route = current();
  showPlace();
  const [outline, content] = await Promise.allSettled([read("outline"), contentOf(route)]);
  if (hasMoved) return;
  if (outline.value) {
    showOutline(outline.value);
    timeline.show(outline.value);
  }
  const error = outline.reason ?? content.reason;
  const fresh = el("div", null, error ? trouble(error, () => redraw(true)) : content.value);
  const isWriting = CONSOLES.includes(route.page) ? byId("query") : main.querySelector("input:focus");
  if (isNewPage) open(fresh);
  else if (!error && isWriting) main.querySelector(".heading")?.replaceWith(fresh.querySelector(".heading"));
  else if (!fresh.isEqualNode(main.firstChild)) refresh(fresh);
  document.title = [main.querySelector("h1")?.textContent, outline.value?.title, "Koinii"].filter(Boolean).join(" · ");
}

function open(fresh) {
  main.replaceChildren(fresh);
  scrollTo(0, 0);
  if (document.activeElement !== byId("channel")) main.focus({ preventScroll: true });
}

/** Keep the reader's place: the focus, and how far a graph is scrolled. */
function refresh(fresh) {
  const links = (root) => [...root.querySelectorAll("a")];
  const target = (link) => `${link.className} ${link.hash.split("?")[0]}`;
  const focused = links(main).find((link) => link === document.activeElement);
  const scrolled = main.querySelector(".canvas")?.scrollLeft;
  main.replaceChildren(fresh);
  if (scrolled) main.querySelector(".canvas")?.scrollTo(scrolled, 0);
  if (focused) links(main).find((link) => target(link) === target(focused))?.focus({ preventScroll: true });
}

function navigate() {
  takeToken();
  redraw(true);
}

buildFrame();
listenForKeys(timeline);
addEventListener("hashchange", navigate);
navigate();
