"""Reading a page, and checking its drawing."""

from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

SCREENS = (320, 640), (390, 720), (768, 1024), (844, 390), (1280, 800), (1920, 1080)


def step_of(page):
    return int(page.locator(".step").inner_text())


def cards_at(page, place, attribute="data-card", within="data-place"):
    cards = page.locator(f'[{within}="{place}"] .card')
    return cards.evaluate_all(f"cards => cards.map(card => card.getAttribute('{attribute}'))")


def flaws_of(page):
    return page.evaluate(Path(__file__).with_name("flaws.js").read_text("utf-8"))


def barriers_of(page):
    """What axe-core holds to be serious, or worse."""
    found = Axe().run(page).response["violations"]
    serious = (each for each in found if each["impact"] in ("serious", "critical"))
    return [(each["id"], [node["html"][:120] for node in each["nodes"]]) for each in serious]


def resized(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    for _ in range(3):  # One to notice the size, and one to draw for it.
        page.evaluate("new Promise(requestAnimationFrame)")
    return page
