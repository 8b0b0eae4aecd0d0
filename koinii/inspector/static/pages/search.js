// Keyword search.

import { readPage } from "../api.js";
import { moveCard } from "../moves.js";
import { empty, heading, pager, scope } from "../parts.js";

export async function search({ parameters: { q } }) {
  if (!q) return [heading("Search"), empty("Nothing to look for", "Type some words above, or # and a handle.")];
  const page = await readPage("search", { q });
  return [
    heading(`Search: ${q}`, `Moves${scope()} that have every word, newest first, removed ones included.`),
    page.items.length ? page.items.map((card) => moveCard(card)) : empty("No matches", "Search matches whole words. Try fewer, or another channel."),
    pager(page.cursor),
  ];
}
