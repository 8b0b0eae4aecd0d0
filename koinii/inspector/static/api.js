// Calls to the server. The token travels in a header, and rests in this tab's storage.

import { current, queryOf } from "./route.js";

const KEY = `koinii token for ${location.pathname}`;

export class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

export const keepToken = (token) => sessionStorage.setItem(KEY, token.trim());

/** Move a token out of the address, so that history and copied links do not carry it. */
export function takeToken() {
  const found = location.hash.match(/[#?&]token=([^&]*)/);
  if (!found) return;
  keepToken(found[1]);
  const rest = location.hash.replace(found[0], found[0][0] === "?" ? "?" : "").replace(/\?$/, "");
  history.replaceState(null, "", rest.startsWith("#") ? rest : "#/threads");
}

export async function call(path, body) {
  const token = sessionStorage.getItem(KEY) ?? "";
  if (!/^[!-~]+$/.test(token)) throw new Refusal({ code: "unauthorized", message: "" });
  let response, answer;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const isJson = response.headers.get("Content-Type")?.includes("json");
    answer = isJson ? await response.json() : await response.text();
  } catch {
    throw new Refusal({ code: "offline", message: "The server does not answer. Is it still running?" });
  }
  if (response.ok) return answer;
  throw new Refusal(answer.error ?? { code: "failed", message: `The server said ${response.status}.` });
}

/** One of the inspector's reads, in the chosen channel and at the chosen commit. */
export function read(name, parameters = {}) {
  const { cx, at } = current().parameters;
  return call(`api/${name}${queryOf({ context: cx, as_of: at, ...parameters })}`);
}

/** A page of a list. The server gives up a long search early, so an empty page is followed up. */
export async function readPage(name, parameters = {}, cursor = "before") {
  const address = location.hash;
  let page = await read(name, { ...parameters, [cursor]: current().parameters[cursor] });
  while (!page.items.length && page.cursor && address === location.hash) {
    page = await read(name, { ...parameters, [cursor]: page.cursor });
  }
  return page;
}
