"""The network of the first features, against NumPy."""

import dataclasses

import numpy as np
import pytest

from agents.planning.positions import positions_of_a_game
from paths import FIXTURES
from spite_agents import load_agent
from spite_agents.planning.agent import ValueAgent
from spite_agents.planning.v1.afterstates import FEATURE_COUNT, FEATURES, write_features
from spite_agents.planning.v1.network import ACTIVATIONS, Weights, forget, predict, weight_shapes
from spite_env import Game
from spite_env.play.compiled import Greedy
from spite_env.play.game import copy_of_row

FIXTURE = FIXTURES / "value-model-v1"


@pytest.fixture
def weights():
    generator, shapes = np.random.default_rng(0), weight_shapes(16, 8).values()
    return Weights(*(generator.normal(0, 0.1, shape).astype(np.float32) for shape in shapes))


def test_summing_only_the_changes_gives_the_plain_outputs(weights):
    state, features = np.zeros(1, ACTIVATIONS)[0], np.zeros(1, FEATURES)[0]
    forget(weights, state)
    for game in positions_of_a_game("malice", seed=5, every=1):
        write_features(copy_of_row(game).records[0]["game"], True, features)
        inputs = np.bincount(features["active"][: features["size"]], minlength=FEATURE_COUNT)
        first = np.maximum(inputs @ weights.first + weights.first_bias, 0)
        second = np.maximum(first @ weights.second.T + weights.second_bias, 0)
        plain = second @ weights.output + weights.output_bias
        assert predict(weights, features, state) == pytest.approx(plain.item(), abs=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"architecture": {"first_layer": 64, "second_layer": 32}}, "does not fit"),
        ({"architecture": {"first_layer": 10**9, "second_layer": 32}}, "first_layer"),
        ({"architecture": {"first_layer": 128, "second_layer": 30}}, "multiple of 4"),
        ({"weights": {}}, "missing"),
    ],
)
def test_a_model_that_would_be_read_out_of_bounds_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        ValueAgent(dataclasses.replace(load_agent("champion-v1").model, **change), name="bad")


def test_a_value_model_of_version_1_opens_and_still_means_the_same():
    agent, game = load_agent(FIXTURE), Game("malice", seed=1)
    values = []
    while not game.is_over:
        values.append(agent.explain(game).value)
        game.step(Greedy().act(game))
    np.testing.assert_allclose(values, np.loadtxt(FIXTURE / "values.txt"), atol=1e-3)
