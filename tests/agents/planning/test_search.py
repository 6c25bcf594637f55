import signal
import threading

import pytest

from agents.planning.positions import positions_of_a_game
from spite_agents import evaluate, load_agent
from spite_env import Game

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained on the rules")


def test_search_departs_from_the_champion_where_that_wins_more_games():
    champion, planner = load_agent("champion"), load_agent("planner")
    game = Game("standard,payoff_size=2", seed=171)
    for _ in range(11):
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

    (searched,) = {load_agent("search,resamples=128", seed=seed).act(game) for seed in range(5)}
    assert wins_after(searched) > wins_after(champion.act(game)) + 20


def test_pausing_for_ctrl_c_changes_no_choice(monkeypatch):
    def choices():
        agent = load_agent("search", seed=0)
        return [agent.act(game) for game in positions_of_a_game("standard", seed=1, every=3)]

    expected = choices()
    monkeypatch.setattr("spite_agents.planning.search.SAMPLES_A_CALL", 3)
    assert choices() == expected


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it sends a POSIX signal")
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_match_that_would_take_days(threads):
    evaluate("search,resamples=1", games=2)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            evaluate("search,resamples=100000", games=2000, threads=threads)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert not [each for each in threading.enumerate() if each.name.startswith("spite-match")]
