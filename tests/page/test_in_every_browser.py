"""Whole games, and a replay's keys and address, in each browser that BROWSERS names."""

import json
from pathlib import Path

import pytest

from page.drivers import BROWSERS, Chromium, WebDriven
from spite_agents import annotate, evaluate, load_agent
from spite_env import Episode, Game
from spite_env.play import move_of
from spite_env.render import move_on_page

HAND = "[...document.querySelectorAll('.felt > .player .hand .card')].map(c => c.dataset.card)"
FOCUS = """[document.activeElement.closest('.place')?.dataset.place,
    [...document.activeElement.querySelectorAll('.card')].at(-1)?.dataset.card]"""


@pytest.fixture(params=BROWSERS)
def drive(request, visit):
    others = []

    def open_page(address):
        if request.param == "chromium":
            return Chromium(visit(address, 480, height=640))
        others.append(WebDriven(request.param, address))
        return others[-1]

    yield open_page
    for each in others:
        each.browser.quit()


def by_clicks(driver, move):
    card = f'[data-card="{move["cards"][0]}"]' if move["from"].endswith("hand") else ".cards"
    driver.click(f'[data-place="{move["from"]}"] {card}')
    driver.click(f'[data-place="{move["to"]}"] .lit')
    if driver.evaluate("document.querySelector('.actions .main') !== null"):
        driver.click(".actions .main")


def by_keys(driver, move):
    for place, card in (move["from"], move["cards"][0]), (move["to"], None):
        for _ in range(12):
            at, top = driver.evaluate(FOCUS)
            if at == place and card in (None, top):
                break
            driver.press("ArrowRight")
        driver.press("Enter")
    if driver.evaluate("document.querySelector('.actions .main') !== null"):
        driver.press("e")


# Short games, one won and one lost, in which the person plays wilds, and Malice where there is any.
SEEDS = {"standard": (49, 143), "malice": (114, 30), "skipbo,players=4": (91, 49)}


@pytest.mark.parametrize("rules", SEEDS)
@pytest.mark.parametrize("make", [by_clicks, by_keys])
def test_a_whole_game_is_played_saved_and_reviewed(serve, drive, rules, make):
    seed = SEEDS[rules][make is by_keys]
    server = serve("--rules", rules, "--seed", seed, "--opponent", "greedy", "--save", "game.json")
    server.own_turn()
    driver, game, greedy = drive(server.address), Game(rules, seed), load_agent("greedy")
    seat = game.rules.players - 1
    driver.evaluate("localStorage.setItem('pace', 'at once')")
    driver.reload()
    while not game.is_over:
        action = greedy.act(game)
        if game.to_move == seat:
            driver.wait_for("[data-phase=own]")
            assert driver.evaluate(HAND) == game.view(seat)["players"][seat]["hand"]
            make(driver, move_on_page(move_of(game, action)))
        game.step(action)
    driver.wait_for(".account")
    result = {seat: "You won", None: "A draw"}.get(game.winner, "You lost")
    assert driver.evaluate("document.querySelector('h1').textContent").startswith(result)
    Path("download.json").write_text(server.request("game.json")[1])
    for file in "game.json", "download.json":
        episode = Episode.load(file)
        assert episode.actions == game.episode().actions
        assert episode.game().position() == game.position()


def test_the_list_of_views_gives_up_the_keys_and_the_address_keeps_the_place(drive):
    episode = evaluate("greedy", games=2, max_actions=12).episode(0)
    annotate(episode).save_html("game.html")
    driver = drive(Path("game.html").resolve().as_uri() + "#step=3&view=0")
    place = "[document.querySelector('.step').textContent, document.querySelector('select').value]"

    def arrives_at(step, view):
        driver.evaluate("new Promise(done => setTimeout(done, 400))")
        assert driver.evaluate(place) == [str(step), json.dumps(view)]

    driver.press("Tab")
    driver.press("ArrowRight")
    arrives_at(4, 0)
    driver.click('[aria-label="End"]')
    driver.reload()
    arrives_at(12, 0)
    driver.back()
    arrives_at(4, 0)
