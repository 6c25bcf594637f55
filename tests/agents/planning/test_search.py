import signal
import threading

import pytest

from agents.planning.positions import positions_of_a_game
from spite_agents import evaluate, load_agent
from spite_env import Game
from spite_env.engine.actions import FIRST_DISCARD

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*was trained on the rules")]


@pytest.mark.parametrize(("version", "deal", "step"), [("v1", 171, 11), ("v2", 74, 12)])
def test_search_departs_from_the_champion_where_that_wins_more_games(version, deal, step):
    champion, planner = load_agent(f"champion-{version}"), load_agent("planner")
    game = Game("standard,payoff_size=2", seed=deal)
    for _ in range(step):
        game.step(champion.act(game))

    def wins_after(action):
        wins = 0
        for seed in range(1000, 1400):
            guess = game.resample(game.to_move, seed)
            guess.step(action)
            while not guess.is_over:
                guess.step(planner.act(guess))
            wins += guess.winner == game.to_move
        return wins

    spec = f"search-{version},resamples=128"
    (searched,) = {load_agent(spec, seed=seed).act(game) for seed in range(5)}
    assert wins_after(searched) > wins_after(champion.act(game)) + 20


@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_explain_shows_what_the_look_ahead_found(rules):
    search, champion = load_agent("search", rules), load_agent("champion", rules)
    departures = 0
    for game in positions_of_a_game(rules, seed=4, every=2):
        found, before, choice = search.explain(game), champion.explain(game), search.act(game)
        assert sorted(found.scores) == game.legal_actions()
        assert max(found.scores.values()) == pytest.approx(found.value)
        if before.scores[choice] < before.scores[champion.act(game)] - 0.01:
            assert found.scores[choice] == pytest.approx(found.value)
            departures += found.scores[choice] > found.scores[champion.act(game)]
    assert departures


@pytest.mark.parametrize("name", ["champion", "search,resamples=16"])
def test_a_card_is_worth_the_same_on_two_stacks_of_one_height(name):
    agent, twins = load_agent(name), 0
    for game in positions_of_a_game("standard", seed=2):
        scores, heights = agent.explain(game).scores, list(map(len, game.position()["builds"]))
        for action in filter(lambda action: action < FIRST_DISCARD, scores):
            first = action - action % 4 + heights.index(heights[action % 4])
            assert scores[action] == scores[first]
            twins += action != first
    assert twins > 20


@pytest.mark.parametrize("name", ["search-v1", "search-v2"])
def test_pausing_for_ctrl_c_changes_no_choice(monkeypatch, name):
    def choices():
        agent = load_agent(name, seed=0)
        return [agent.act(game) for game in positions_of_a_game("standard", seed=1, every=3)]

    expected = choices()
    monkeypatch.setattr("spite_agents.planning.search.SAMPLES_A_CALL", 3)
    assert choices() == expected


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it sends a POSIX signal")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["search-v1", "search-v2"])
def test_ctrl_c_ends_a_match_that_would_take_days(name, threads):
    evaluate(f"{name},resamples=1", games=2)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            evaluate(f"{name},resamples=100000", games=2000, threads=threads)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert not [each for each in threading.enumerate() if each.name.startswith("spite-match")]
