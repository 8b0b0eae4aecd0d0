// What stands in for a page that could not be read.

import { keepToken } from "../api.js";
import { el } from "../dom.js";
import { empty } from "../parts.js";
import { current, here, href } from "../route.js";

const TITLES = { "not-found": "Not found", offline: "No connection", forbidden: "Not allowed" };

export function trouble(error, retry) {
  if (error.code === "unauthorized") return signIn(error, retry);
  const { at } = current().parameters;
  const notYet = at && error.code === "not-found";
  const node = empty(
    notYet ? `Not there as of commit ${at}` : TITLES[error.code] ?? "That did not work",
    notYet ? "It may have come later. Move the slider on, or return to the present." : error.message,
    el(
      "p.pager",
      null,
      at && el("a", { href: here({ at: null }) }, "Return to the present"),
      el("a", { href: href("threads", "", { cx: null, at: null }) }, "All threads"),
    ),
    !notYet && el("p", null, el("button", { onclick: retry }, "Try again")),
  );
  node.setAttribute("role", "alert");
  return node;
}

function signIn(error, retry) {
  const field = el("input", { id: "token", type: "password", "aria-label": "Token", placeholder: "Token", autocomplete: "off", required: true });
  const submit = (event) => {
    event.preventDefault();
    keepToken(field.value.split("token=").at(-1));
    retry();
  };
  return empty(
    "A token is needed",
    `${error.message} Open the link that koinii inspect printed, or paste a token from koinii token create.`,
    el("form", { onsubmit: submit }, field, el("button.primary", null, "Open")),
  );
}
