// Keyboard shortcuts. The dialog in index.html lists them.

import { byId } from "./dom.js";

function focusItem(step) {
  const items = [...byId("page").querySelectorAll("[data-item]")];
  const place = items.indexOf(document.activeElement);
  items[place < 0 ? 0 : place + step]?.focus();
}

export function listenForKeys(timeline) {
  const actions = {
    "/": () => byId("search").elements.q.select(),
    "?": () => byId("keys").showModal(),
    j: () => focusItem(1),
    k: () => focusItem(-1),
    "[": () => timeline.step(-1),
    "]": () => timeline.step(1),
    p: () => timeline.toggle(),
    l: () => timeline.seek(Infinity),
  };
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea, select, input:not([type=range])");
    if (isTyping && event.key === "Escape") byId("page").focus({ preventScroll: true });
    const isCommand = event.metaKey || (event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isTyping || isCommand || byId("keys").open) return;
    const link = /^[1-9]$/.test(event.key) && byId("nav").children[event.key - 1];
    const action = link ? () => link.click() : actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
