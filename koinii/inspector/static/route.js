// The address: #/page/argument?cx=CxDeploy&at=12. It is all in the fragment, which is never sent.

export function current() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const [, page, argument] = path.split("/");
  const parameters = Object.fromEntries(new URLSearchParams(query));
  return { page: page || "threads", argument: decoded(argument ?? ""), parameters };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function queryOf(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** A link to a page, in the same channel and at the same commit unless `parameters` say not. */
export function href(page, argument = "", parameters = {}) {
  const { cx, at } = current().parameters;
  const path = argument === "" ? page : `${page}/${encodeURIComponent(argument)}`;
  return `#/${path}${queryOf({ cx, at, ...parameters })}`;
}

/** A link to this page with some parameters changed. */
export function here(changes) {
  const { page, argument, parameters } = current();
  return href(page, argument, { ...parameters, ...changes });
}
