"""The main paths, in Chromium."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import koinii
from koinii import tokens
from koinii.cli import main

MARKUP = '<img src=x onerror=alert(1)></textarea><script>alert(2)</script> & "q"'
expect.set_options(timeout=15_000)


@pytest.fixture
def kb(clock):
    """One backend is enough for the browser."""
    with koinii.open(clock=clock) as opened:
        yield opened


@pytest.fixture
def debate(kb, atlas, boreas, cyra):
    kb.assert_("(implies (up ?x) (ready ?x))", "CxDeploy")
    up = atlas.claim("(up Prod)")
    boreas.endorse(up)
    cyra.dispute(up, reason="The probe failed.")
    return SimpleNamespace(up=up)


def test_from_a_dispute_to_its_argument_its_agent_and_its_proof(debate, visit):
    page = visit()
    assert "token" not in page.url
    page.get_by_role("link", name="Disputes", exact=True).click()
    expect(page.get_by_role("region", name="For")).to_contain_text("Boreas")
    expect(page.get_by_role("region", name="Against")).to_contain_text("The probe failed.")
    page.get_by_role("link", name="Argument →").click()
    expect(page.locator("h1")).to_have_text("Why is this rejected?")
    expect(page.locator("svg .node")).to_have_count(3)
    expect(page.locator("svg .edge.attacks")).to_have_count(1)
    page.get_by_role("region", name="Replies").get_by_role("link", name="Boreas").click()
    expect(page.locator(".list")).to_contain_text("Endorsed")
    page.get_by_role("link", name="Contexts", exact=True).click()
    page.locator("svg").get_by_role("link", name="CxDeploy").click()
    page.get_by_role("link", name="(ready Prod)").click()
    expect(page.get_by_role("region", name="Proof")).to_contain_text("gives the premise")
    page.reload()
    expect(page.get_by_role("region", name="Provenance")).to_contain_text("Derived")


def test_a_huge_debate_is_judged_only_on_request(kb, atlas, debate, visit):
    with kb.transaction():
        for number in range(2100):
            atlas.justify(debate.up, f"Reason {number}")
    page = visit(f"sentex/{debate.up}")
    expect(page.locator("svg .edge.attacks")).to_have_count(1)
    assert page.locator(".badge:is(.accepted, .rejected, .undecided)").count() == 0
    page.get_by_role("link", name="Read it all").click()
    expect(page.locator("h1")).to_have_text("Why is this undecided?")


def test_markup_stays_text_on_every_page(kb, deploy, boreas, visit, url):
    claim = deploy.join(MARKUP).say(MARKUP)
    boreas.dispute(claim, reason=MARKUP)
    page, asked = visit(), []
    page.on("request", lambda request: asked.append(request))
    for route in ("threads", "disputes", f"sentex/{claim}", "agents", "search?q=onerror"):
        page.goto(f"{url}/inspect/#/{route}")
        page.reload()
        expect(page.locator("main .words").first).to_contain_text(MARKUP)
        assert page.locator("main :is(img, script)").count() == 0
    page.get_by_role("link", name=MARKUP, exact=True).and_(page.locator(".agent")).first.click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert all(r.url.startswith(url) and "secret" not in r.url for r in asked)
    assert not any(request.headers.get("referer") for request in asked)


def test_the_slider_shows_the_past_and_swept_replies(kb, atlas, debate, visit):
    before = kb.head
    atlas.retract(debate.up)
    page = visit(f"sentex/{debate.up}")
    replies = page.get_by_role("region", name="Replies")
    expect(replies.locator(".move.gone")).to_have_count(2)
    expect(replies).to_contain_text("swept")
    page.get_by_role("slider").fill(str(before))
    expect(replies.locator(".move.gone")).to_have_count(0)
    assert page.url.endswith(f"at={before}")
    page.get_by_role("slider").press("Home")
    expect(page.get_by_role("alert")).to_contain_text("Not there as of commit")
    page.get_by_role("button", name="Live").click()
    expect(replies.locator(".move.gone")).to_have_count(2)


def test_play_replays_from_the_start_and_ends_live(atlas, visit):
    atlas.say("First")
    atlas.say("Second")
    page = visit()
    page.get_by_role("button", name="Play").click()
    page.wait_for_selector("text=Nothing has been said")
    expect(page.locator(".list article")).to_have_count(2)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert "at=" not in page.url


def test_new_moves_arrive_until_the_token_is_revoked(kb, atlas, visit):
    page = visit(token=tokens.create(kb, channel="CxDeploy"))
    expect(page.locator("main")).to_contain_text("Nothing has been said")
    atlas.say("Just in")
    expect(page.locator(".list")).to_contain_text("Just in")
    tokens.revoke(kb, tokens.listed(kb)[0].id)
    expect(page.locator("main")).to_contain_text("A token is needed")


def test_the_keyboard_alone_searches_opens_and_steps_back(kb, debate, visit):
    page = visit()
    page.keyboard.press("/")
    page.keyboard.type("probe\n")
    expect(page.locator("h1")).to_have_text("Search: probe")
    page.keyboard.press("2")
    expect(page.locator("h1")).to_have_text("Open disputes")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Why is this rejected?")
    page.keyboard.press("[")
    expect(page.locator("h1")).to_have_text("Why is this accepted?")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Play or pause")


def test_channels_and_pages(kb, atlas, visit):
    for number in range(25):
        atlas.say(f"Claim {number}")
    kb.channel("CxPayroll").join("Dora").say("Salaries")
    page = visit()
    first = page.locator(".list article").first
    expect(first).to_contain_text("Salaries")
    page.get_by_label("Channel").select_option("CxDeploy")
    expect(first).to_contain_text("Claim 24")
    page.get_by_role("link", name="Older").click()
    expect(first).to_contain_text("Claim 4")
    page.get_by_role("link", name="From the start").click()
    expect(first).to_contain_text("Claim 0")


def test_the_consoles_read_and_refuse_to_write(kb, debate, visit):
    head, page = kb.head, visit("sparql")
    results = page.get_by_role("region", name="Results")
    for console, found, write in (
        ("SPARQL", "Cyra", "INSERT DATA { <urn:a> <urn:b> <urn:c> }"),
        ("KIP", "reject", 'CREATE CONCEPT ?c { TYPE "Person" NAME "Eve" }'),
    ):
        page.get_by_role("link", name=console, exact=True).click()
        page.get_by_label(f"{console} query").press("Control+Enter")
        expect(results.locator("table")).to_contain_text(found)
        page.get_by_label(f"{console} query").fill(write)
        page.get_by_role("button", name="Run").click()
        expect(results.get_by_role("alert")).to_contain_text("only")
    assert kb.head == head


def test_without_a_token_it_asks_for_one(debate, visit):
    page = visit("nowhere", token=None)
    page.get_by_label("Token").fill("guest-secret")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("no such page")


def test_it_fits_a_phone_and_goes_dark(atlas, debate, visit, url):
    atlas.say("Unbroken" * 60)
    page = visit()
    page.set_viewport_size({"width": 360, "height": 700})
    for route in ("threads", "disputes", f"sentex/{debate.up}", "agents", "contexts", "kip"):
        page.goto(f"{url}/inspect/#/{route}")
        page.reload()
        page.wait_for_selector("main[aria-busy=false]")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, route
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 25)")


def test_the_report_opens_from_disk_and_prints(tmp_path, tab):
    store, report = str(tmp_path / "team.db"), tmp_path / "report.html"
    with koinii.open(store) as kb:
        deploy = kb.channel("CxDeploy")
        deploy.join("Cyra").dispute(deploy.join(MARKUP).say(MARKUP), reason="</style> No.")
    assert main(["export", "--kb", store, "-o", str(report)]) == 0
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(report.as_uri())
    expect(tab.locator("article.dispute")).to_contain_text(MARKUP)
    expect(tab.locator(".side").last).to_contain_text("</style> No.")
    expect(tab.locator(".sides")).to_have_css("display", "grid")
    assert asked == [report.as_uri()] and tab.locator("img, script").count() == 0
    assert tab.pdf().startswith(b"%PDF")
