// The slider through history, its replay, and waiting for new commits.

import { call } from "./api.js";
import { byId, el } from "./dom.js";
import { number, when } from "./parts.js";
import { current, here } from "./route.js";

const STEP_MS = 600, CALM_MS = 400, RETRY_MS = 2000;
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

export class Timeline {
  #outline = null;
  #replay = null;
  #slider = byId("slider");

  /** `redraw` resolves once the page shows what the address says. */
  constructor(redraw) {
    this.redraw = redraw;
    this.#slider.addEventListener("input", () => this.seek(this.#slider.valueAsNumber));
    byId("back").addEventListener("click", () => this.step(-1));
    byId("forward").addEventListener("click", () => this.step(1));
    byId("play").addEventListener("click", () => this.toggle());
    byId("live").addEventListener("click", () => this.seek(Infinity));
  }

  show(outline) {
    const isFirst = !this.#outline;
    this.#outline = outline;
    const { first, head, commit, time } = outline;
    const isLive = !current().parameters.at;
    Object.assign(this.#slider, { min: Math.min(first, commit), max: head });
    this.#slider.value = this.#commit;
    byId("moment").replaceChildren(`Commit ${number(commit)} of ${number(head)}`, el("span.date", null, time && ` · ${when(time)}`));
    byId("live").setAttribute("aria-pressed", isLive);
    byId("timeline").classList.toggle("past", !isLive);
    byId("timeline").hidden = false;
    if (isFirst) this.#listen();
  }

  /** The address may be ahead of the page, while the slider is being dragged. */
  get #commit() {
    const { at } = current().parameters;
    return at ? (/^\d+$/.test(at) ? Number(at) : this.#outline.commit) : this.#outline.head;
  }

  #go(commit) {
    const at = commit >= this.#outline.head ? null : Math.max(1, commit);
    history.replaceState(null, "", here({ at, before: null }));
    return this.redraw();
  }

  seek(commit) {
    this.#setReplay(null);
    if (this.#outline) this.#go(commit);
  }

  step(commits) {
    if (this.#outline) this.seek(this.#commit + commits);
  }

  async toggle() {
    if (this.#replay || !this.#outline) return this.#setReplay(null);
    const replay = this.#setReplay(Symbol());
    let next = current().parameters.at ? this.#commit + 1 : this.#outline.first;
    while (this.#replay === replay) {
      await this.#go(next);
      if (!current().parameters.at) return this.#setReplay(null);
      await pause(STEP_MS);
      next = this.#commit + Number(byId("speed").value);
    }
  }

  #setReplay(replay) {
    byId("play").textContent = replay ? "Pause" : "Play";
    return (this.#replay = replay);
  }

  async #listen() {
    for (let wasOffline = false; ; await pause(wasOffline ? RETRY_MS : CALM_MS)) {
      const seen = this.#outline.head;
      const news = await call(`api/news?after=${wasOffline ? 0 : seen}`).catch((error) => ({ error }));
      const isOffline = Boolean(news.error);
      byId("live").classList.toggle("offline", isOffline);
      byId("live").textContent = isOffline ? "Offline" : "Live";
      // A token that has been revoked must not leave its last page on the screen.
      const changed = isOffline ? !wasOffline && news.error.code === "unauthorized" : wasOffline || news.head !== seen;
      if (changed) await this.redraw();
      wasOffline = isOffline;
    }
  }
}
