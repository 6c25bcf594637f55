"""Replays and reviews show all that is known, agree with themselves, and keep the place."""

import dataclasses
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from laid_tables import crowded
from page.looking import cards_at, step_of
from spite_agents import Explanation, annotate, evaluate, review
from spite_cli import main
from spite_env import Episode


@pytest.fixture(scope="module")
def replay():
    return annotate(evaluate("greedy", "planner", rules="malice", games=2, seed=5).episode(0))


@pytest.fixture(scope="module")
def found():
    return review("random", games=4, seed=1, max_actions=150)


def notebook(*displays, style=""):
    shown = "".join(each._repr_html_() for each in displays)
    Path("notebook.html").write_text(f"<meta charset=utf-8><body style='{style}'>{shown}", "utf-8")
    return Path("notebook.html")


@pytest.mark.parametrize("rules", ["malice", "skipbo,players=6,payoff_size=20"])
@pytest.mark.parametrize("width", [320, 1280])
@pytest.mark.filterwarnings("ignore:.*was trained on")
def test_every_known_card_is_drawn_or_counted_and_opens_with_one_tap(visit, rules, width):
    game = crowded(rules)
    annotate(game.episode()).save_html("game.html")
    page = visit(Path("game.html"), width, part="#view=0")
    for seat, player in enumerate(game.view(0)["players"]):
        piles = {f"discards.{pile}": cards for pile, cards in enumerate(player["discards"])}
        for part, cards in (piles | {"payoff": list(filter(None, player["payoff"]))}).items():
            name = f"players.{seat}.{part}"
            drawn, more = cards_at(page, name), page.locator(f'[data-place="{name}"] .more')
            assert drawn == cards[sum(map(int, more.all_inner_texts())) :]
            page.locator(f'[data-place="{name}"]').tap()
            assert cards_at(page, name, within="data-listed") == cards
            assert cards_at(page, f"players.{seat}.hand", within="data-listed") == player["hand"]
            page.keyboard.press("Escape")


def test_the_stacks_and_the_cleared_cards_open(visit, file, replay):
    step = next(n.step for n in replay.moves if replay.episode.game(n.step).position()["cleared"])
    page, position = visit(file, part=f"#step={step}"), replay.episode.game(step).position()
    page.locator('[data-place="builds.1"]').click()
    listed = [cards_at(page, f"builds.{stack}", within="data-listed") for stack in range(4)]
    assert listed == position["builds"]
    assert cards_at(page, "stock", within="data-listed") == position["cleared"]


def test_the_king_that_leaves_the_bonus_pile_is_on_top_and_marked(visit, file, replay):
    page, notes = visit(file), [note for note in replay.moves if "bonus" in note.move]
    piles = (replay.episode.game(n.step).position()["players"][n.seat]["bonus"] for n in notes)
    assert any(len(set(pile)) > 1 for pile in piles)
    for note in notes:
        page.get_by_role("slider").fill(str(note.step))
        top = page.locator(f'[data-place="players.{note.seat}.bonus"] .card').last
        expect(top).to_have_class(re.compile("played"))
        assert "♣♦♥♠"["CDHS".index(top.get_attribute("data-card")[1])] in note.move


def test_no_row_is_rated_above_a_move_with_no_better_one(visit, file, replay):
    read_each_step = """count => Array.from({ length: count }, () => {
        const texts = [".verdict", "tr:has(.played) td:last-child", ".choices td:last-child"]
            .flatMap(each => [...document.querySelectorAll(each)].map(node => node.textContent));
        document.querySelector('[aria-label="Next move"]').click();
        return texts;
    })"""
    shown = visit(file).evaluate(read_each_step, len(replay.moves))
    for note, (verdict, played, *values) in zip(replay.moves, shown, strict=True):
        best = max(values, key=lambda text: float(text.replace("−", "-")))
        assert ("sees no better move" in verdict) == (note.verdict == "agreed")
        assert note.verdict != "agreed" or best == played


def test_a_judge_that_plays_against_its_own_values_is_said_to(visit):
    class Torn:
        def act(self, game):
            return game.legal_actions()[0]

        def explain(self, game):
            return Explanation(scores={action: action / 10 for action in game.legal_actions()})

    annotate(evaluate(Torn(), Torn(), games=2, max_actions=2).episode(0), judge=Torn()).save_html(
        "a.html"
    )
    expect(visit(Path("a.html")).locator(".verdict")).to_contain_text("values favour another move")


def test_what_was_clicked_does_not_keep_the_keys(visit, file):
    page = visit(file)
    page.get_by_label("View").focus()
    page.get_by_label("View").select_option("0")
    page.keyboard.press("ArrowRight")
    assert step_of(page) == 1 and set(cards_at(page, "players.1.hand")) == {None}
    page.get_by_role("button", name="Next move").click()
    page.keyboard.press("Space")
    page.get_by_role("button", name="Pause").click()
    assert step_of(page) == 2
    page.get_by_role("button", name="Previous move").focus()  # As Tab would.
    page.keyboard.press("Space")
    assert step_of(page) == 1


def test_the_address_holds_the_step_and_the_view(visit, file, replay):
    page, worst = visit(file), replay.mistakes[0]
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    page.get_by_label("View").select_option(str(worst.seat))
    page.get_by_role("button", name=re.compile(f"^{worst.step}: ")).click()
    shared = visit(file, part=page.url[page.url.index("#") :])
    page.reload()
    for each in page, shared:
        assert (step_of(each), each.get_by_label("View").input_value()) == (
            worst.step,
            str(worst.seat),
        )
    for go, step, view in (
        (page.go_back, 3, worst.seat),
        (page.go_back, 3, "null"),
        (page.go_forward, 3, worst.seat),
    ):
        go()
        expect(page.locator(".step")).to_have_text(str(step))
        expect(page.get_by_label("View")).to_have_value(str(view))
    assert step_of(visit(file, part="#step=99999&view=7&example=<b>")) == len(replay.moves)
    assert step_of(visit(file, part="#step=-1&view=x")) == 0


def test_the_small_print_says_whose_figures_and_mistakes_they_are(visit, file, replay):
    last = max(replay.mistakes, key=lambda note: note.step)
    page = visit(file, part=f"#step={last.step}")
    page.keyboard.press("m")
    expect(page.locator(".status")).to_contain_text("There is no later mistake.")
    assert page.locator(".turn .seat").inner_text() == str(last.seat)
    page.get_by_label("View").select_option("1")
    assert page.locator(".graph .key").all_inner_texts() == ["mistakes of 1", "luck"]


@pytest.mark.parametrize("flags", [[], ["--player", "1"]])
def test_the_command_that_a_page_offers_plays_on_from_its_step(visit, serve, replay, flags):
    replay.episode.save("game.json")
    assert main(["replay", "game.json", "--last", "3", "--html", "a.html", *flags]) == 0
    page = visit(Path("a.html"))
    game = replay.episode.game(step_of(page))
    page.get_by_role("button", name="Play from here").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the position").click()
    download.value.save_as(download.value.suggested_filename)
    serve(*shlex.split(page.locator(".command").inner_text())[2:], "--save", "on.json").stop()
    episode, seat = Episode.load("on.json"), 1 if flags else game.to_move
    assert episode.players[seat] == "you" and episode.game(0).view(seat) == game.view(seat)
    assert (episode.position == game.position()) == (not flags)


@pytest.mark.parametrize("is_framed", [False, True])
def test_back_forward_and_reload_find_the_table_and_the_example(visit, found, is_framed):
    found.save_html("review.html")
    page = visit(notebook(found) if is_framed else Path("review.html"))
    inside = page.frame_locator("iframe") if is_framed else page
    example = next(example for kind in found.kinds for example in kind.examples)
    inside.locator(".example").first.click()
    for go in "history.back()", "history.forward()", "location.reload()":
        page.evaluate(go)
        if "back" in go:
            expect(inside.locator(".kinds")).to_be_visible()
        else:
            page.wait_for_timeout(300)
            expect(inside.locator("header")).to_contain_text(f"game {example.game}, ")
            assert step_of(inside) == example.step


def test_a_review_says_what_costs_most_and_keeps_its_units_on_a_phone(visit, found):
    first, *rest = found.kinds
    for ci95, words in ((0.1, 0.9), "that costs most is"), ((-0.1, 0.9), "No kind clearly costs"):
        kinds = dataclasses.replace(first, gain=0.5, ci95=ci95, cards=-0.001), *rest
        dataclasses.replace(found, kinds=kinds).save_html("review.html")
        page = visit(Path("review.html"), 390)
        expect(page.locator(".costliest")).to_contain_text(words)
        expect(page.locator(".costliest")).to_contain_text(first.name.replace("_", " "))
    text = page.inner_text("main")
    assert "sorted by the gain" in text and not re.search(r"[-−]0\.0+\b", text)
    labels = "all => all.map(cell => getComputedStyle(cell, '::before').content)"
    assert page.locator("tbody tr").first.locator("td:has(b)").evaluate_all(labels) == [
        '"moves a game"',
        '"points of win rate"',
        '"cards of final lead"',
    ]


def test_the_choice_of_an_agent_that_draws_lots_is_the_move_that_it_played(visit, found):
    examples = [example for kind in found.kinds for example in kind.examples]
    asked = [n for each in examples for n in each.replay.moves if n.agent_action is not None]
    assert len(asked) > 20 and all(note.agent_action == note.action for note in asked)
    page = visit(notebook(examples[0])).frame_locator("iframe")
    expect(page.locator(".choices tr:has(.played)")).to_contain_text("its choice")


def test_a_notebook_that_drops_frames_and_styles_shows_the_text(visit, found, replay):
    kind = next(kind for kind in found.kinds if kind.examples)
    displays = found, kind, kind.examples[0], replay, replay.episode, replay.episode.game(3)
    page = visit(notebook(*displays))
    assert page.inner_text("body").strip() == ""
    expect(page.frame_locator("iframe").nth(1).locator(".kinds")).to_contain_text(kind.explanation)
    page.evaluate("document.querySelectorAll('iframe, style').forEach(each => each.remove())")
    *texts, table = page.locator("pre").all_inner_texts()
    assert texts == list(map(repr, displays[:-1])) and table == displays[-1].render()
    assert not re.search(r"\w\(|\d\.\d{4}", " ".join([*texts, repr(found.total)]))


@pytest.mark.parametrize(("ink", "scheme"), [("#eee", "light"), ("#111", "dark")])
def test_a_frame_takes_the_notebooks_theme_and_not_the_systems(visit, replay, ink, scheme):
    page = visit(notebook(replay, style=f"color: {ink}"), scheme=scheme)
    colour = "rgb(20, 23, 22)" if ink == "#eee" else "rgb(245, 243, 238)"
    expect(page.frame_locator("iframe").locator("body")).to_have_css("background-color", colour)
