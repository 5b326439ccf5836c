"""Debian's Chromium or Firefox, and a reader of the report who notices every error and request."""

import csv
import io
import os
import re
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

BROWSER = os.environ.get("ETL_AUDIT_TEST_BROWSER", "chromium")
# Playwright turns off telemetry and updates. With no DNS, the other background requests cannot start either.
_OPTIONS = {
    "chromium": {"args": ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]},
    "firefox": {
        "channel": "moz-firefox",  # an unpatched Firefox, driven over WebDriver BiDi
        "firefox_user_prefs": {
            "network.dns.disabled": True,
            "browser.download.alwaysOpenPanel": False,  # it would take the focus
            "browser.download.panel.shown": True,
        },
    },
}
TIMEOUT_MS = 90_000
READY = "main[aria-busy=false]"
VIEWS = (
    *("Batch cycles", "Top packages", "Task cycles", "One batch", "Growth"),
    *("Plan", "Before and after", "Tables", "Last night"),
)
# What sticks out of its panel or of the page. A hidden table head and a chart's own parts do not count.
_CUT_OFF = """() => {
    const nodes = document.querySelectorAll('main *:not(thead *, .chart *), .bar *, .top *');
    const sticksOut = (node) => {
        const own = node.getBoundingClientRect();
        const frame = (node.parentElement.closest('.panel') ?? document.body).getBoundingClientRect();
        return own.width && (own.right > frame.right + 1 || own.left < frame.left - 1);
    };
    return [...nodes].filter(sticksOut).map((node) => node.outerHTML.slice(0, 150));
}"""

_SWAP_MEDIA = """() => {
    const other = { screen: 'print', print: 'screen' };
    for (const { media } of [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules])) {
        if (media) media.mediaText = media.mediaText.replace(/screen|print/, (name) => other[name]);
    }
}"""


@contextmanager
def open_reader():
    from playwright.sync_api import sync_playwright

    with TemporaryDirectory() as downloads, sync_playwright() as playwright:
        browser = getattr(playwright, BROWSER).launch(
            executable_path=shutil.which(BROWSER), downloads_path=downloads, **_OPTIONS[BROWSER]
        )
        yield Reader(browser, Path(downloads))


class Reader:
    def __init__(self, browser, downloads):
        self.page = browser.new_page(viewport={"width": 1280, "height": 900})
        self._downloads = downloads
        self.page.set_default_timeout(TIMEOUT_MS)
        self.problems, self._file = [], None
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.stack))
        self.page.on("request", self._note_request)

    def _note_request(self, request):
        if not request.is_navigation_request() and not request.url.startswith(("blob:", "data:")):
            self.problems.append(request.url)

    def open(self, file, place="night"):
        """A file that is open stays so, as the chart library takes a second to start."""
        if self._file == (file, file.stat().st_mtime_ns):
            self.page.evaluate("history.pushState(null, '', '#')")
            self.do(lambda: self.page.evaluate("place => location.assign(place)", f"#{place}"))
            return
        self._file = file, file.stat().st_mtime_ns
        self.page.goto("about:blank")
        self.page.goto(f"{file.as_uri()}#{place}")
        self.wait()

    def wait(self):
        self.page.wait_for_selector(READY)

    def do(self, action):
        """Do something that leads to another place, and wait until that is drawn."""
        self.page.evaluate("document.querySelector('main').setAttribute('aria-busy', 'true')")
        action()
        self.wait()

    def follow(self, name, within="body"):
        """By keyboard."""
        link = self.page.locator(within).get_by_role("link", name=name, exact=True).first
        self.do(lambda: link.press("Enter"))

    def choose(self, control, label):
        self.do(lambda: self.page.select_option(f"#choose-{control}", label=label))

    def type(self, selector, text):
        """Key by key, while the page is drawn again and again."""
        self.page.focus(selector)
        self.page.keyboard.type(text, delay=30)
        self.wait()

    def click_mark(self, mark):
        """A chart takes clicks through a layer above its marks."""
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.page.wait_for_selector(".hovertext")
        self.do(lambda: (self.page.mouse.down(), self.page.mouse.up()))

    def unfold(self, within="main"):
        while (closed := self.page.locator(f"{within} details:not([open]) > summary")).count():
            closed.first.press("Enter")
            self.page.wait_for_selector("details[open] > summary:only-child", state="detached")

    def visit_every_view(self):
        """Yields each view's name while it is open, with all unfolded."""
        for view in VIEWS:
            self.follow(view, "nav")
            assert self.page.inner_text("[aria-current=page]") == view
            assert self.page.locator(".chart:not(.js-plotly-plot), main img, .chart a").count() == 0
            self.unfold()
            assert not re.search(r"\b(NaN|undefined|null|false|Infinity)\b|\[object", self.text), self.text
            yield view

    def swap_screen_and_print(self):
        """Firefox cannot be told to emulate print, so the style sheet's media trade places."""
        self.page.evaluate(_SWAP_MEDIA)

    def cut_off(self):
        return self.page.evaluate(_CUT_OFF)

    def panel(self, title):
        return self.page.locator("section").filter(has=self.page.get_by_role("heading", name=title, level=2))

    def column(self, title, name):
        return [
            text.strip() for text in self.panel(title).locator(f'td[data-title="{name}"]').all_inner_texts()
        ]

    def saved(self, title):
        """A panel's table, saved as CSV."""
        return self.saved_by(self.panel(title).get_by_role("button", name="Save as CSV"))

    def saved_by(self, button):
        """Playwright has no event for a link's download in Firefox, so this watches the folder."""
        button.press("Enter")
        for _ in range(TIMEOUT_MS // 20):
            self.page.wait_for_timeout(20)
            files = list(self._downloads.iterdir())
            if (
                len(files) == 1
                and files[0].suffix not in (".part", ".crdownload")
                and files[0].stat().st_size
            ):
                text = files[0].read_bytes().decode("utf-8-sig")
                files[0].unlink()
                return list(csv.DictReader(io.StringIO(text, newline="")))
        raise TimeoutError("No file was saved.")

    def command(self, name):
        """The arguments of the command that the page offers."""
        return shlex.split(
            self.page.locator("code.command", has_text=f"etl-audit {name}").first.inner_text()
        )[1:]

    @property
    def figures(self):
        return dict(zip(*(self.page.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))

    @property
    def focus(self):
        return self.page.evaluate("document.activeElement.id")

    @property
    def title(self):
        return self.page.inner_text("h1")

    @property
    def text(self):
        return self.page.inner_text("main")
