// What both graphs are made of: boxes of text, and arrows between them.

import { el, svg } from "./dom.js";

export function canvas(width, height, label, ...children) {
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  return el("div.canvas", null, svg("svg", { ...size, role: "group", "aria-label": label }, children));
}

/** HTML inside the picture, since SVG's own text does not wrap. */
export function box({ x, y, width, height }, content) {
  return svg("foreignObject", { x, y, width, height }, content);
}

/** A curve that leaves and arrives level, with its tip at `to`. */
export function arrow(from, to, classes = "") {
  const back = to.x > from.x ? -8 : 8;
  const middle = (from.x + to.x + back) / 2;
  return [
    svg("path", {
      class: `edge ${classes}`,
      d: `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x + back} ${to.y}`,
    }),
    svg("path", { class: `tip ${classes}`, d: `M${to.x} ${to.y}l${back} -4.5v9z` }),
  ];
}
