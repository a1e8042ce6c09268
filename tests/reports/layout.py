"""Check a page in a browser, in both themes and at both widths."""

from playwright.sync_api import expect

THEMES = {
    "light": ("rgb(255, 255, 255)", "rgb(28, 36, 48)"),
    "dark": ("rgb(25, 33, 44)", "rgb(227, 232, 239)"),
}
OUT_OF_VIEW = """[...document.querySelectorAll('td, th, button, input, figure, .chart text, p')]
    .map(element => [element.textContent, element.getBoundingClientRect()])
    .filter(([, box]) => box.left < 0 || box.right > innerWidth)
    .map(([text]) => text)"""
BROKEN_LINKS = """[...document.links].map(link => link.hash)
    .filter(hash => hash && !document.querySelector(hash))"""


def assert_fits(page):
    """With every row and section open, nothing needs scrolling sideways, and each link has its target."""
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate(BROKEN_LINKS) == []
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        for theme, (paper, ink) in THEMES.items():
            page.emulate_media(color_scheme=theme)
            expect(page.locator("section").first).to_have_css("background-color", paper)
            expect(page.locator("section").first).to_have_css("color", ink)
            page.evaluate("new Promise(requestAnimationFrame)")  # Charts are redrawn before it.
            assert page.evaluate(OUT_OF_VIEW) == []
            assert page.evaluate("document.documentElement.scrollWidth") == width
