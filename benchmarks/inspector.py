"""How long the inspector's pages take to open in Chromium, on a large store.

    python benchmarks/inspector.py --moves 1000000 --kb /tmp/large.db

The store is built if the file does not exist. A page is open once it is drawn and painted.
"""

import argparse
import shutil
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright
from workload import CHANNEL, Workload

import koinii
from koinii.inspector.web import mount
from koinii.server.app import Application
from koinii.server.running import serving

BATCH = 1000
LOADED = """window.loaded = new Promise((done) => new MutationObserver(([{ target }]) => {
  if (target.ariaBusy === "false") done(performance.now());
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] }));"""
OPEN = """async (address) => {
  const page = document.getElementById("page"), began = performance.now();
  await new Promise((done) => {
    const watcher = new MutationObserver(() => page.ariaBusy === "false" && done());
    watcher.observe(page, { attributeFilter: ["aria-busy"] });
    location.hash = address;
  });
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  const failure = page.querySelector("[role=alert]");
  if (failure) throw new Error(`${address}: ${failure.textContent}`);
  return performance.now() - began;
}"""


def build(path: Path, moves: int) -> None:
    with koinii.open(path, durability="process") as kb:
        workload = Workload(kb)
        while workload.made < moves:
            with kb.transaction():
                workload.run(min(BATCH, moves - workload.made))


def addresses(kb: koinii.KnowledgeBase) -> dict[str, str]:
    middle = kb.head // 2
    (dispute,) = kb.engine.store.rows(
        "SELECT target FROM sentexes WHERE predicate = 'disputes' AND removed IS NULL LIMIT 1"
    )
    halfway = kb.engine.journal.last_handle // 2
    return {
        "threads": "threads",
        "threads of a channel": f"threads?cx={CHANNEL}",
        "threads, deep page": f"threads?before={halfway}",
        "threads from the start": "threads?after=0",
        "threads in the past": f"threads?at={middle}",
        "threads of an empty context": "threads?cx=CxCore",
        "disputes": "disputes",
        "disputes, deep page": f"disputes?cx={CHANNEL}&before={halfway}",
        "disputes in the past": f"disputes?at={middle}",
        "a disputed claim": f"sentex/{dispute[0]}",
        "the claim in the past": f"sentex/{dispute[0]}?at={middle}",
        "agents": "agents",
        "agents in the past": f"agents?at={middle}",
        "an agent's positions": "agent/AgentA7",
        "an agent's moves": "agent/AgentA7?show=moves",
        "lattice": "contexts",
        "a context": "contexts/CxA7",
        "search, common word": "search?q=O42",
        "search in the past": f"search?q=O42&at={middle}",
        "search, no match": "search?q=absent",
    }


def measure(path: Path, repeats: int) -> None:
    with (
        koinii.open(path, create=False) as kb,
        sync_playwright() as playwright,
    ):
        pages = addresses(kb)
        with serving(Application(kb, mounts=[mount()], guest="guest")) as url:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.add_init_script(LOADED)
            page.goto(f"{url}/inspect/#token=guest")
            first = page.evaluate("loaded")
            page.reload()
            print(
                f"Loading: {first:.0f} ms in a new browser, then {page.evaluate('loaded'):.0f} ms"
            )
            print(f"{'page':30}{'first, ms':>10}{'median, ms':>12}")
            for name, address in pages.items():
                times = []
                for _ in range(repeats):
                    page.evaluate(OPEN, "#/search")
                    times.append(page.evaluate(OPEN, f"#/{address}"))
                print(f"{name:30}{times[0]:10.0f}{statistics.median(times):12.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--moves", type=int, default=1_000_000)
    parser.add_argument("--kb", type=Path, help="keep the store here, to use it again")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        store = options.kb or Path(folder, "large.db")
        if not store.exists():
            build(store, options.moves)
        measure(store, options.repeats)
