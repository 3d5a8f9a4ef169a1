"""The page in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.reporting import factories as make
from trigtune.reporting import html

# Read before a test's isolation hides them.
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
IN_CI = bool(os.environ.get("CI"))
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        (pytest.fail if IN_CI else pytest.skip)("Chromium is not on PATH. On Debian, run: apt-get install chromium")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    options = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=options, env=environment)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page, and fails the test if the page logs, alerts or asks for anything but itself."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page = context.new_page()
    file = tmp_path / "report.html"
    surprises, requests = [], set()
    for event in ("console", "pageerror"):
        page.on(event, surprises.append)
    page.on("dialog", lambda dialog: (surprises.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: requests.add(request.url))

    def show(result):
        file.write_text(html.render(result), encoding="utf-8")
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        return page

    yield show
    context.close()
    assert surprises == []
    assert requests == {file.as_uri()}


@pytest.mark.parametrize("clipboard_api", [True, False])
def test_the_button_copies_the_exact_line(show, clipboard_api):
    result = make.optimized(new=f'{make.HOSTILE}  "{make.JAPANESE}" it\'s\u00a0\\ 🎉\n--- {clipboard_api}')
    page = show(result)
    if not clipboard_api:
        page.evaluate("navigator.clipboard.writeText = undefined")
    page.get_by_role("button", name="Copy line").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == result.description_line


def test_hostile_queries_appear_as_written(show):
    for result in make.saturated(f"{make.HOSTILE}\n<img src=missing.png>  \x1b[2J"):
        queries = show(result).locator(".grid th[scope=row]").all_inner_texts()
        assert f"{make.HOSTILE}\n<img src=missing.png>  \\x1b[2J" in queries


def test_a_phone_never_scrolls_sideways(show):
    many = [make.candidate(f"Candidate {number}.", make.rows()) for number in range(12)]
    unbroken = make.saturated("W" * 120 + make.JAPANESE)
    for result in (make.optimized(others=many), make.library(40), *unbroken):
        page = show(result)
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_the_first_screen_is_enough_to_decide(show):
    page = show(make.optimized())
    for viewport in (PHONE, {"width": 1280, "height": 720}):
        page.set_viewport_size(viewport)
        for part in (".headline", ".tiles", ".line button"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.locator(".tiles dd").first.inner_text() == "56% → 81%"
    assert page.locator(".diff del").all_inner_texts() == ["Helps with commit"]


def test_the_grid_says_in_words_what_failed_and_where_it_went(show):
    cells = show(make.optimized()).get_by_role("row", name="what should I call").get_by_role("cell")
    expect(cells).to_have_text(["✗ 0% 0/4 answered directly ×4", "✓ 100% 4/4"], use_inner_text=True)


def test_the_chart_draws_each_figure_and_interval_to_scale(show):
    result = make.evaluated()
    recall = show(result).locator("figure", has_text="Recall")
    track, line, dot = (recall.locator(part).bounding_box() for part in (".track", "i", "b"))
    drawn = [
        (x - track["x"]) / track["width"] for x in (line["x"], line["x"] + line["width"], dot["x"] + dot["width"] / 2)
    ]
    assert drawn == pytest.approx([*result.summary.recall_interval, result.summary.recall], abs=0.01)


def test_the_matrix_of_a_hundred_skills_fits_a_laptop(show):
    page = show(make.library(100))
    assert page.locator(".matrix").evaluate("table => table.offsetWidth <= table.parentNode.clientWidth")
    expect(page.get_by_title("skill-for-topic-29 takes 5 from skill-for-topic-4")).to_have_text("5")


def test_the_page_follows_the_colour_scheme(show):
    page = show(make.evaluated())
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 27)")
