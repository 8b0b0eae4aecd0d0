import shutil
from contextlib import ExitStack

import httpx
import pytest

from koinii.inspector.reads.lens import Lens
from koinii.inspector.web import READS, mount
from koinii.operations import Caller
from koinii.server.app import Application
from koinii.server.running import serving

GUEST = "guest-secret"


@pytest.fixture
def read(kb):
    """`read("threads", context=…, as_of=…)` is one of the pages' reads, as the owner."""

    def run(page, base=kb, context=None, as_of=None, **parameters):
        with base.engine.reading:
            return READS[page](Lens.of(Caller.owner(base), context, as_of), **parameters)

    return run


@pytest.fixture
def url(kb):
    with serving(Application(kb, mounts=[mount()], guest=GUEST)) as address:
        yield address


@pytest.fixture
def client(url):
    """`client(token)` calls the inspector over HTTP."""
    with ExitStack() as stack:
        yield lambda token=GUEST: stack.enter_context(
            httpx.Client(
                base_url=f"{url}/inspect",
                headers={"Authorization": f"Bearer {token}"} if token else {},
                trust_env=False,
            )
        )


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def tab(browser):
    """A browser tab, which fails its test if a script does or the page's policy is broken."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda note: "Security Policy" in note.text and faults.append(note.text))
        yield page
    assert faults == []


@pytest.fixture
def visit(url, tab):
    """`visit("disputes")` opens a deep link, as someone with a token would."""

    def go(route="threads", token=GUEST):
        joiner = "&" if "?" in route else "?"
        tab.goto(f"{url}/inspect/#/{route}" + (f"{joiner}token={token}" if token else ""))
        tab.wait_for_selector("main[aria-busy=false]")
        return tab

    return go
