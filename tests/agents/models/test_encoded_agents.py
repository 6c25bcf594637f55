"""Agents that read `relative` or `moves`: naming the encoding, playing, saving, and mistakes."""

import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest

from env.support import ID, SLOT_ENCODINGS, first_legal, game_after
from paths import FIXTURES
from spite_agents import evaluate, load_agent, tournament
from spite_env import ENCODINGS, GameBatch, InputError

RULES = "standard,payoff_size=3"
each_encoding = pytest.mark.parametrize("encoding", SLOT_ENCODINGS)


class FirstSlot:
    def __init__(self, encoding):
        self.encoding = encoding

    def act_batch(self, observations, masks):
        assert masks.shape[1] == ENCODINGS[self.encoding].action_space.n
        return masks.argmax(axis=1)


class ThroughTheGame:
    def __init__(self, name):
        self.coder = ENCODINGS[name]

    def act(self, game):
        return self.coder.actions(game)[self.coder.encode(game)[1].argmax()]


def games_of(agent, opponent="greedy"):
    result = evaluate(agent, opponent, games=4, rules=RULES)
    return [result.episode(index).actions for index in range(4)]


@each_encoding
def test_each_way_to_name_an_encoding_plays_the_same(encoding, user_folder):
    function = load_agent(first_legal, encoding=encoding)
    from_file = load_agent("my_agents:lowest", encoding=ENCODINGS[encoding])
    copies = (f(a) for a in (function, from_file) for f in (copy.deepcopy, pickle_and_back))
    expected = games_of(ThroughTheGame(encoding))
    for agent in FirstSlot(encoding), function, from_file, *copies:
        assert games_of(agent) == expected
    assert function.act(game_after(9)) == ThroughTheGame(encoding).act(game_after(9))


def pickle_and_back(agent):
    return pickle.loads(pickle.dumps(agent))


def test_agents_of_different_encodings_meet():
    expected = games_of(ThroughTheGame("moves"), ThroughTheGame("relative"))
    assert games_of(FirstSlot("moves"), FirstSlot("relative")) == expected
    standings = tournament({name: FirstSlot(name) for name in ENCODINGS}, games=4, rules=RULES)
    assert len(standings.matches) == 6  # Greedy joins them.
    env = gym.make(ID, encoding="relative", opponent=FirstSlot("moves"), rules=RULES)
    _, info = env.reset(seed=0)
    while "outcome" not in info:
        *_, info = env.step(info["action_mask"].argmax())
    assert "illegal_action" not in info


def test_a_wrong_encoding_is_an_error_that_names_them():
    with pytest.raises(
        InputError, match=r"IndexError.*line \d+\). It was shown the encoding tensor"
    ):
        evaluate(lambda observation, mask: observation["moves"].argmax(), games=2)
    with pytest.raises(InputError, match=r"slot of 'moves' is empty.*\(of tensor, relative, moves"):
        evaluate(load_agent(lambda _, mask: mask.argmin(), encoding="moves"), games=2)
    with pytest.raises(InputError, match=r"must give an action, such as encoding.actions"):
        evaluate(type("Slots", (), {"encoding": "moves", "act": lambda *_: 141})(), games=2)
    batch = GameBatch(2, encoding="relative")
    for mistake in (
        lambda: load_agent(FirstSlot("moves"), encoding="relative"),
        lambda: load_agent(FIXTURES / "ppo-model-v1", encoding="moves"),
        lambda: load_agent("greedy", encoding="moves"),
        lambda: load_agent(first_legal, encoding="move"),
        lambda: evaluate(FirstSlot("flat"), games=2),
        lambda: load_agent(FIXTURES / "ppo-model-v1").act_batch(
            batch.observe(), batch.action_mask()
        ),
    ):
        with pytest.raises(InputError, match="tensor, relative, moves"):
            mistake()


def test_an_attribute_of_that_name_may_be_something_else():
    class Positional:
        encoding = np.eye(3)

        def act_batch(self, observations, masks):
            return masks.argmax(axis=1)

    assert games_of(Positional()) == games_of(first_legal)


@each_encoding
def test_a_saved_model_records_its_encoding_and_plays_as_recorded(encoding):
    folder = FIXTURES / f"{encoding}-model-v1"
    agent, recorded = load_agent(folder), json.loads((folder / "choices.json").read_text())
    assert agent.encoding is ENCODINGS[encoding]
    games = [game_after(steps, "malice") for steps in range(len(recorded))]
    assert [agent.act(game) for game in games] == recorded
    for game in games[::10]:
        scores = agent.explain(game).scores
        assert sorted(scores) == game.legal_actions() and sum(scores.values()) == pytest.approx(1)
        assert max(scores, key=scores.get) == pickle_and_back(agent).act(game)
