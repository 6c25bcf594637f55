"""At every size, with deep piles and six seats: nothing overlaps, and what matters is in sight."""

import dataclasses
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from laid_tables import crowded
from page.looking import SCREENS, barriers_of, flaws_of, resized
from spite_agents import annotate, load_agent, review
from spite_env.play import save_position

TABLES = "malice", "malice,players=6,decks=3,jokers=2", "skipbo,players=4"
SCHEMES = "light", "dark"
ALWAYS_CHECKED = (320, "light"), (390, "dark"), (1280, "light"), (1920, "dark")


def looked_at(page, name, in_sight=(), before=lambda: None):
    """With SCREENSHOTS set to a folder, the pictures are kept there, and axe-core checks each."""
    for width, height in SCREENS:
        resized(page, width, height)
        before()
        assert flaws_of(page) == [], width
        for selector in in_sight:
            expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
        for scheme in SCHEMES:
            page.emulate_media(color_scheme=scheme)
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"))
            if folder or (width, scheme) in ALWAYS_CHECKED:
                assert barriers_of(page) == [], (width, scheme)


@pytest.mark.filterwarnings("ignore:.*was trained on")
@pytest.mark.parametrize("rules", TABLES)
def test_a_replay_has_the_table_and_the_verdict_in_sight(visit, rules):
    game, player = crowded(rules), load_agent("random", seed=0)
    while len(game.episode().actions) < 16 and not game.is_over:
        game.step(player.act(game))
    names = [f"runs/ppo-{seat}" for seat in range(game.rules.players)]
    annotate(dataclasses.replace(game.episode(), players=names)).save_html("game.html")
    page = visit(Path("game.html"))
    go_to_a_mistake = page.locator(".totals button").first.click
    looked_at(page, f"replay-{rules}", [".felt", ".move", ".verdict"], go_to_a_mistake)
    page.locator(".more").first.click()
    looked_at(page, f"piles-{rules}")


@pytest.mark.parametrize("rules", TABLES)
def test_a_game_has_the_table_and_its_buttons_in_sight(serve, visit, rules):
    game = crowded(rules, seed=2)
    save_position("start.json", game.position(), game.rules)
    page = visit(serve("--position", "start.json", "--opponent", "greedy").address)
    page.locator(".hand .source").first.click(timeout=300_000)
    looked_at(page, f"game-{rules}", [".felt", ".actions", ".prompt"])


def test_the_choice_of_a_game(serve, visit):
    page = visit(serve("--rules", "skipbo,players=4", "--opponent", "my_agents:lowest").address)
    page.get_by_role("button", name="New game").click(timeout=300_000)
    page.get_by_text("Change the rules").click()
    looked_at(page, "setup")


def test_a_review_and_its_examples_also_in_a_notebook(visit):
    found = review("greedy", games=6, seed=1)
    found.save_html("review.html")
    page = visit(Path("review.html"))
    looked_at(page, "review")

    def open_the_last():
        page.keyboard.press("Escape")
        page.locator(".example").last.click()

    looked_at(page, "example", [".felt", ".move", ".verdict"], open_the_last)
    cell = f"<div style='height: 900px'></div>{found._repr_html_()}"
    Path("notebook.html").write_text(f"<!doctype html><meta charset=utf-8>{cell}", "utf-8")
    for width in 600, 900:
        frame = visit(Path("notebook.html"), width, height=640).frame_locator("iframe")
        frame.locator(".example").last.click()
        for selector in ".felt", ".verdict":
            expect(frame.locator(selector)).to_be_in_viewport(ratio=0.99)


def test_flaws_and_barriers_would_be_found(visit):
    annotate(crowded("malice").episode()).save_html("game.html")
    page = visit(Path("game.html"), 320)
    page.add_style_tag(
        content=".label { font-size: 30px } .felt { --edge: 2px } .quiet { color: #ddd }"
    )
    flaws = str(flaws_of(page))
    assert "lies on" in flaws and "is covered" in flaws
    assert "color-contrast" in dict(barriers_of(page))
