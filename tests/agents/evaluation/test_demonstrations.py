import itertools

import numpy as np
import pytest

from env.support import assert_same, greedy
from paths import FIXTURES
from spite_agents import Explanation, demonstrations, evaluate, load_agent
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


class Teaching:
    """Counts its decisions in each game, and likes the highest action best."""

    def initial_state(self):
        return 0

    def act(self, game, state):
        return max(game.legal_actions()), state + 1

    def explain(self, game, state):
        return Explanation(
            scores={action: action + 1000.0 * state for action in game.legal_actions()[1:]}
        )


@pytest.mark.parametrize("encoding", ["tensor", "moves"])
def test_a_teacher_labels_the_games_of_another(encoding):
    terms = {"games": 3, "encoding": encoding, "rules": RULES}
    spy, coder = Spy(), ENCODINGS[encoding]
    plain, taught = demonstrations(Spy(), **terms), demonstrations(spy, teacher="greedy", **terms)
    assert_same(tuple(taught._replace(actions=taught.played)[:5]), tuple(plain))
    assert taught.scores.shape == (len(plain.games), 0) and (taught.actions != taught.played).any()
    seeds = derive_seeds(0, DEMONSTRATION, np.arange(3)).tolist()
    games = [game for seed in seeds for game, _ in spy.decisions[seed]]
    for game, slot in zip(games, taught.actions, strict=True):
        assert up_to_twins(game, coder.actions(game)[slot]) == up_to_twins(game, greedy(game))


def test_scores_are_the_teachers_own_with_its_memory():
    taught = demonstrations("greedy", games=3, rules=RULES, teacher=Teaching(), scores=True)
    for row, mask in enumerate(taught.masks):
        legal, earlier = mask.nonzero()[0], row - np.searchsorted(taught.games, taught.games[row])
        expected = np.full(142, -np.inf)
        expected[legal[1:]] = legal[1:] + 1000 * earlier
        assert taught.actions[row] == legal[-1] and taught.scores[row].tolist() == expected.tolist()


def test_a_policys_probabilities_add_up_also_where_twins_share_a_slot():
    teacher = load_agent(FIXTURES / "ppo-model-v1")
    taught = demonstrations(teacher, games=2, encoding="moves", scores=True)
    np.testing.assert_allclose(taught.scores.sum(1), 1, atol=1e-5)
    assert not taught.scores[~taught.masks].any() and (taught.actions == taught.played).all()


def test_a_teacher_that_keeps_a_plan_meets_one_game_at_a_time():
    demonstrations("greedy", games=3, rules=RULES, teacher=(teacher := Spy()))
    order = Spy()
    order.act = lambda game, seeds=(met := []): seeds.append(game.seed) or greedy(game)
    demonstrations("greedy", games=3, rules=RULES, teacher=order)
    assert [seed for seed, _ in itertools.groupby(met)] == list(teacher.decisions) and len(
        set(met)
    ) == 3


def test_a_teacher_that_fails_or_has_no_scores_is_named():
    with pytest.raises(InputError, match="greedy cannot explain"):
        demonstrations("greedy", games=1, scores=True)
    with pytest.raises(InputError, match=r"teacher <lambda> failed at step \d+ of game 0.*illegal"):
        demonstrations("greedy", games=1, teacher=lambda observation, mask: 141)
