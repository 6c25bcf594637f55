import numpy as np
import pytest

from env.support import assert_same
from spite_agents import demonstrations, evaluate
from spite_env import ENCODINGS, InputError
from spite_env.encodings.observations import pick
from spite_env.engine.generator import DEMONSTRATION
from spite_env.play.seeds import derive_seeds

RULES = "malice,payoff_size=5"


class Spy:
    """Plays the last action of some kind, which is often the second of two twins."""

    sees_hidden_cards = True  # To know each game by its seed.

    def __init__(self):
        self.decisions = {}

    def act(self, game):
        legal = game.legal_actions()
        action = max(legal, key=lambda each: (each < 72, each))
        self.decisions.setdefault(game.seed, []).append((game.copy(), action))
        return action


def up_to_twins(game, action):
    after, position = game.copy(), game.position()
    after.step(action)
    piles = after.position()["players"][game.to_move]["discards"]
    return len(position["builds"][action % 4]) if action < 72 else sorted(piles)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_arrays_hold_each_decision_in_order(encoding):
    spy, coder = Spy(), ENCODINGS[encoding]
    shown = demonstrations(spy, games=5, encoding=encoding, rules=RULES)
    seeds = derive_seeds(0, DEMONSTRATION, np.arange(5)).tolist()
    assert shown.games.tolist() == sorted(shown.games)
    for number, made in enumerate(map(spy.decisions.get, seeds)):
        rows = np.flatnonzero(shown.games == number)
        for row, (game, action) in zip(rows, made, strict=True):
            assert_same((pick(shown.observations, row), shown.masks[row]), coder.encode(game))
            named = coder.actions(game)[shown.actions[row]]
            assert named // 4 == action // 4
            assert up_to_twins(game, named) == up_to_twins(game, action)
            assert named == action or encoding != "tensor"
        assert game.to_move == number % 2
        game.step(action)
        assert set(shown.outcomes[rows] == 1) == {game.winner == number % 2}


def test_a_mirror_match_holds_no_game_twice_and_none_of_an_evaluation():
    spy = Spy()
    shown = demonstrations(spy, spy, games=20, rules=RULES)
    assert len(spy.decisions) == 20 and {1, -1} <= set(shown.outcomes)
    assert spy.decisions.keys().isdisjoint(evaluate("greedy", games=200).records["seed"].tolist())


def test_games_beyond_one_chunk_follow_on_and_a_seed_repeats_them():
    options = {"encoding": "relative", "rules": "standard,payoff_size=1"}
    many, few = (demonstrations("random", games=games, **options) for games in (2100, 7))
    assert_same(tuple(column[: len(few.games)] for column in many), tuple(few))
    assert many.games[-1] == 2099 and many.masks[np.arange(len(many.games)), many.actions].all()
    assert len(demonstrations("random", games=7, seed=1, **options).games) != len(few.games)


def test_bad_input_is_refused(monkeypatch):
    for options, message in [({"games": 0}, "games must be"), ({"encoding": "x"}, "relative")]:
        with pytest.raises(InputError, match=message):
            demonstrations("greedy", **options)
    monkeypatch.setattr("spite_agents.evaluation.demonstrations.MAX_BYTES", 1000)
    with pytest.raises(InputError, match="fewer games at a time"):
        demonstrations("greedy", games=1)


def test_too_many_games_are_refused_before_they_are_played(monkeypatch):
    spy = Spy()
    with pytest.raises(InputError, match="fewer games at a time"):
        demonstrations(spy, games=200_000)
    assert not spy.decisions
    monkeypatch.setattr("spite_agents.evaluation.match.MAX_CHUNK", 4)
    monkeypatch.setattr("spite_agents.evaluation.demonstrations.MAX_BYTES", 100 * 41 * 2404)
    with pytest.raises(InputError, match="fewer games at a time"):
        demonstrations(spy, games=100)
    assert len(spy.decisions) == 4
