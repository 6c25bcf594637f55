"""The page in a real browser, beside what Python says of the same game."""

import dataclasses
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from page.looking import cards_at, step_of
from spite_agents import Explanation, annotate, evaluate, load_agent, review
from spite_agents.analysis.replay.page import replay_page
from spite_cli import main
from spite_env import Game
from spite_env.notation.cards import show_card

SEED = 2**63 + 1  # JavaScript has no such number.
ODD_NAMES = "</script><img src=x onerror=alert(1)>", "<!-- {data} $& &amp; é \u202e" + "w" * 90


class Doubter:
    def act(self, game):
        return game.legal_actions()[0]

    def explain(self, game):
        scores = dict.fromkeys(game.legal_actions(), 0.0) | {self.act(game): 0.75}
        return Explanation(scores=scores, are_probabilities=True)


@pytest.fixture(scope="module")
def replay():
    game, greedy = Game("malice,payoff_size=6", SEED), load_agent("greedy")
    while not game.is_over:
        game.step(greedy.act(game))
    with pytest.warns(match="was trained on"):
        return annotate(dataclasses.replace(game.episode(), players=ODD_NAMES), Doubter(), player=0)


@pytest.fixture(scope="module")
def found():
    return review(type("<b>Lazy</b>", (Doubter,), {})(), games=6, seed=1)


def test_each_step_shows_the_table_and_marks_the_card_that_moves(visit, file, replay):
    page = visit(file)
    for note in replay.moves[:40]:
        position = replay.episode.game(note.step).position()
        assert step_of(page) == note.step
        for seat, player in enumerate(position["players"]):
            assert cards_at(page, f"players.{seat}.hand") == player["hand"]
            assert cards_at(page, f"players.{seat}.payoff")[-1] == player["payoff"][-1]
            shown = cards_at(page, f"players.{seat}.discards.1")
            assert shown == player["discards"][1][-max(len(shown), 1) :]
        assert cards_at(page, "builds.0") == position["builds"][0][-3:]
        marked = page.locator(".card.played").first.get_attribute("data-card")
        assert show_card(marked) in note.move
        page.keyboard.press("ArrowRight")


def test_keys_and_buttons_step_by_move_and_by_turn(visit, file, replay):
    page, turns, last = visit(file), [turn.step for turn in replay.turns], len(replay.moves)
    for key, label, step in [
        ("Shift+ArrowRight", "Next turn", turns[1]),
        ("ArrowRight", "Next move", turns[1] + 1),
        ("End", "End", last),
        ("Shift+ArrowLeft", "Previous turn", turns[-1]),
        ("ArrowLeft", "Previous move", turns[-1] - 1),
        ("Home", "Start", 0),
    ]:
        before = step_of(page)
        page.keyboard.press(key)
        assert step_of(page) == step
        page.get_by_role("slider").fill(str(before))
        page.get_by_role("button", name=label, exact=True).click()
        assert step_of(page) == step
    page.keyboard.press("m")
    assert step_of(page) == min(note.step for note in replay.mistakes if note.step)


def test_it_plays_by_itself_until_it_is_paused(visit, file):
    page = visit(file)
    page.clock.install()
    page.keyboard.press("Space")
    page.clock.run_for(5000)
    page.get_by_role("button", name="Pause").click()
    paused_at = step_of(page)
    page.clock.run_for(5000)
    assert step_of(page) == paused_at >= 5


def test_a_click_on_the_graph_jumps_to_that_move(visit, file, replay):
    page, worst = visit(file), replay.mistakes[0]
    plot = page.locator(".plot")
    plot.click(position={"x": plot.bounding_box()["width"] / 2, "y": 1})
    assert abs(step_of(page) - len(replay.moves) / 2) <= 1
    assert plot.locator(".mark.mistake").count() == len(replay.mistakes)
    assert plot.locator(".mark.luck").count() > 0
    plot.locator(f'.mark.mistake[data-index="{worst.step}"]').click()
    assert step_of(page) == worst.step
    expect(page.locator(".verdict")).to_contain_text(f"{100 * worst.cost:.1f} points")


def test_the_agents_probabilities_stand_beside_the_judges_choice(visit, file, replay):
    page, note = visit(file), next(note for note in replay.moves if note.seat == 0)
    page.get_by_role("slider").fill(str(note.step))
    assert page.locator(".choices .likely").first.inner_text() == "75%"
    judges = page.locator(".choices tr:has(.tag.better) td").last.inner_text().replace("−", "-")
    assert float(judges) == pytest.approx(note.judge_scores.scores[note.judge_action], abs=0.006)
    heading = page.locator(".choices th .name").last
    assert heading.evaluate("name => name.scrollWidth <= name.clientWidth"), "the judge is cut off"


def test_one_players_view_hides_all_that_tells_of_the_others_hand(visit, file, replay):
    page, mistake = visit(file), next(note for note in replay.mistakes if note.seat == 1)
    page.get_by_role("slider").fill(str(mistake.step))
    page.get_by_label("View").select_option("0")
    view = replay.episode.game(mistake.step).view(0)
    for seat in 0, 1:
        assert cards_at(page, f"players.{seat}.hand") == view["players"][seat]["hand"]
    telling = '.verdict, .choices, .better, .plot .mistake.seat-1, [data-place$="1.hand"] .played'
    assert page.locator(telling).count() == 0 and "New cards" not in page.inner_text("main")
    page.get_by_label("View").blur()
    page.keyboard.press("v")
    assert None not in cards_at(page, "players.1.hand") and page.locator(".verdict").count() == 1


def test_a_page_for_one_player_offers_nothing_that_needs_hidden_cards(visit, replay):
    html = replay_page(replay.episode, replay.to_dict(), player=1)
    Path("own.html").write_text(html, encoding="utf-8")
    page, own = visit(Path("own.html")), [note for note in replay.mistakes if note.seat == 1]
    assert page.locator("select, .graph, .figures").count() == 0
    assert page.get_by_role("button", name="Save position").count() == 0
    page.keyboard.press("m")
    page.keyboard.press("v")
    assert step_of(page) == min(note.step for note in own if note.step)
    assert page.locator(".verdict.mistake").count() == page.locator(".account:visible").count() == 1
    for note in replay.moves[:20]:
        page.get_by_role("slider").fill(str(note.step))
        for seat, player in enumerate(replay.episode.game(note.step).view(1)["players"]):
            assert cards_at(page, f"players.{seat}.hand") == player["hand"]
        assert page.locator(".choices").count() == (note.seat == 1)
        assert not re.search("null|undefined|NaN|luck|seed", page.inner_text("main"))


def test_a_saved_position_is_that_of_the_step(visit, file, replay):
    page = visit(file)
    page.get_by_role("slider").fill("30")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save position").click()
    assert download.value.suggested_filename == f"position-{SEED}-30.json"
    saved = Game.from_position(download.value.path(), replay.episode.rules)
    assert saved.position() == replay.episode.game(30).position()


def test_names_stay_text_and_the_seed_stays_whole(visit, file):
    page = visit(file)
    assert page.locator("h1 .name").all_text_contents() == list(ODD_NAMES)
    assert page.title().startswith(ODD_NAMES[0]) and page.locator("img").count() == 0
    assert f"seed {SEED}" in page.inner_text("header")


def test_the_review_leads_to_its_examples_and_back_by_keyboard_alone(visit, found):
    found.save_html("review.html")
    page = visit(Path("review.html"))
    shown = [kind for kind in found.kinds if kind.per_game]
    names = page.locator("tbody th b").all_inner_texts()
    assert names == [kind.name.replace("_", " ") for kind in shown]
    assert page.locator("h1 .name").inner_text() == found.evaluation.agent
    lines = page.locator(".lead p").all_inner_texts()
    for line, result in zip(lines, (found.evaluation, found.judge_evaluation), strict=False):
        assert re.search(rf"{result.wins} wins?, {result.losses} loss.*{result.draws} draw", line)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    example = next(example for kind in shown for example in kind.examples)
    assert step_of(page) == example.step and page.locator(".verdict.mistake").count() == 1
    steps = example.replay.steps
    expect(page.locator(".totals")).to_contain_text(f"In steps {steps[0]} to {steps[-1]} only")
    page.keyboard.press("ArrowLeft")
    assert step_of(page) == max(example.step - 1, 0)
    page.keyboard.press("Escape")
    expect(page.locator(".example").first).to_be_focused()


def test_a_figure_is_rounded_as_in_the_text(visit, found):
    amounts = 0.125, 0.375, -0.625, 1.005, 2.675, -0.001
    kinds = [dataclasses.replace(found.kinds[0], cards=amount) for amount in amounts]
    dataclasses.replace(found, kinds=tuple(kinds)).save_html("review.html")
    shown = visit(Path("review.html")).locator('tbody [data-label^="cards"] b').all_inner_texts()
    assert shown == [f"{amount:+z.2f}".replace("-", "\N{MINUS SIGN}") for amount in amounts]


@pytest.mark.parametrize("width", [320, 390, 1280])
def test_nothing_sticks_out_and_dark_is_dark(visit, file, found, width):
    found.save_html("review.html")
    for path in file, Path("review.html"):
        light, dark = (visit(path, width, scheme) for scheme in ("light", "dark"))
        assert light.evaluate("document.documentElement.scrollWidth") == width
        red = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
        assert dark.evaluate(red) < 50 and light.evaluate(red) > 200


@pytest.mark.parametrize(("length", "step"), [(0, 0), (9, 9), (9, 4)])
def test_the_command_opens_it_at_a_step_even_of_an_unfinished_game(visit, length, step):
    episode = evaluate("greedy", games=2).episode(0)
    dataclasses.replace(episode, actions=episode.actions[:length]).save("game.json")
    assert main(f"replay game.json --step {step} --player 1 --html a.html".split()) == 0
    page = visit(Path("a.html"))
    for seat, player in enumerate(episode.game(step).view(1)["players"]):
        assert cards_at(page, f"players.{seat}.hand") == player["hand"]


def test_displays_in_one_notebook_do_not_disturb_each_other(visit, replay):
    displays = [each._repr_html_() for each in (replay, replay.episode, replay.episode.game(5))]
    Path("notebook.html").write_text(f"<meta charset=utf-8>{''.join(displays)}", encoding="utf-8")
    page = visit(Path("notebook.html"))
    first, second, still = (page.frame_locator("iframe").nth(index) for index in range(3))
    second.get_by_role("button", name="Next move").click()
    page.keyboard.press("ArrowRight")
    assert (step_of(first), step_of(second)) == (0, 2)
    hand = replay.episode.game(5).position()["players"][0]["hand"]
    assert cards_at(still, "players.0.hand") == hand and page.locator(".felt").count() == 0
