"""The page with more seats, numbered cards and jokers."""

import dataclasses
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from laid_tables import game_with_passes
from page.looking import cards_at
from spite_agents import Explanation, annotate, evaluate, review
from spite_env import Game, Rules

NONSENSE = r"null|undefined|NaN|false|Infinity"


class FirstLegal:
    def act(self, game):
        return game.legal_actions()[0]

    def explain(self, game):
        return Explanation(scores={a: -a / 100 for a in game.legal_actions()}, unit="<i>beans")


def saved(episode):
    annotate(episode, judge=FirstLegal()).save_html("game.html")
    return Path("game.html")


@pytest.mark.parametrize(
    "rules", ["skipbo", "malice,players=3,decks=3,jokers=2", "skipbo,players=6,payoff_size=20"]
)
def test_every_seat_is_drawn_and_the_position_loads(visit, rules):
    seats = Rules.parse(rules).players
    episode = evaluate("greedy", rules=rules, games=seats, max_actions=40).episode(0)
    episode = dataclasses.replace(episode, players=[f"<b>{n}</b>{'w' * 40}" for n in range(seats)])
    page, game = visit(saved(episode)), episode.game(35)
    page.get_by_role("slider").fill("35")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save position").click()
    assert Game.from_position(download.value.path(), rules).position() == game.position()
    for view in [*range(seats), None]:
        page.keyboard.press("v")
        for seat, player in enumerate(
            (game.position() if view is None else game.view(view))["players"]
        ):
            assert cards_at(page, f"players.{seat}.hand") == player["hand"]


def test_passes_turns_and_opinions_show_and_chances_do_not(visit):
    page = visit(saved(game_with_passes()))
    assert page.locator(".graph, .figures").count() == 0
    expect(page.locator(".left-out")).to_contain_text("fitted only for two players")
    for step, passed in (1, ["0"]), (3, ["2", "0"]):
        page.keyboard.press("Shift+ArrowRight")
        assert page.locator(".step").inner_text() == str(step)
        assert page.locator(".pass .seat").all_inner_texts() == passed
        assert page.locator(".passed").count() == len(passed)
    assert cards_at(page, "builds.0", "aria-label") == ["1", "wild as 2"]
    assert page.locator('[data-place="builds.0"] .needs').inner_text() == "needs 3"
    page.keyboard.press("Shift+M")
    assert page.locator(".move .chip").all_inner_texts() == ["7"]
    expect(page.locator(".verdict")).to_contain_text("A difference of opinion: wrong discard.")
    text = page.inner_text("main")
    assert "would change 2 moves" in text and "<i>beans" in text
    assert not re.search(f"{NONSENSE}|%|points|Rollouts|King", text)


def test_a_review_has_the_equal_share_and_examples_that_claim_no_cost(visit):
    terms = {"rules": "skipbo,players=3", "games": 3, "max_actions": 50, "seed": 1}
    review("random", ["greedy", "random"], FirstLegal(), **terms).save_html("review.html")
    page = visit(Path("review.html"), 320)
    text = page.inner_text("main")
    assert "An equal player would win 33.3%" in text and "only the judge's opinion" in text
    assert "wasted wild" in text and not re.search(rf"{NONSENSE}|Rollouts|\b[Kk]ing", text)
    expect(page.locator(".example").first).to_contain_text("<i>beans")
    page.locator(".example").first.click()
    expect(page.locator(".verdict")).to_contain_text("A difference of opinion")
