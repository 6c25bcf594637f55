"""The network of the first features and its learning, against NumPy."""

import dataclasses

import numpy as np
import pytest

from paths import FIXTURES
from spite_agents import load_agent
from spite_agents.planning.agent import ValueAgent
from spite_agents.planning.v1.afterstates import FEATURE_COUNT
from spite_agents.planning.v1.network import ACTIVATIONS, Weights, forget, predict, weight_shapes
from spite_agents.planning.values import WIN_BONUS
from spite_env import Game
from spite_env.engine.state import GAME_STATE
from spite_env.play.agent import play_out
from spite_env.play.array import GameArray
from spite_env.play.compiled import Greedy
from spite_train.algorithms.td.v1.method import add_gradients
from spite_train.algorithms.td.v1.samples import SAMPLE, write_samples

FIXTURE = FIXTURES / "value-model-v1"


@pytest.fixture
def weights():
    generator, shapes = np.random.default_rng(0), weight_shapes(16, 8).values()
    return Weights(*(generator.normal(0, 0.1, shape).astype(np.float32) for shape in shapes))


def one_game(weights, trace_decay, seat=0):
    games = GameArray(1, rules="malice", record=True)
    games.seed(games.all_rows, [5])
    games.deal(games.all_rows)
    play_out(games, Greedy(), Greedy())
    samples, scratch = np.zeros(2000, SAMPLE), (np.zeros(2, GAME_STATE), np.zeros(1, ACTIVATIONS))
    seats = np.array([seat])
    found = write_samples(games.records, games.log, seats, weights, trace_decay, *scratch, samples)
    return games, samples[:found]


def plain_outputs(weights, samples):
    inputs = np.zeros((len(samples), FEATURE_COUNT))
    for row, features in zip(inputs, samples["features"], strict=True):
        np.add.at(row, features["active"][: features["size"]], 1)
    first = np.maximum(inputs @ weights.first + weights.first_bias, 0)
    second = np.maximum(first @ weights.second.T + weights.second_bias, 0)
    return second @ weights.output + weights.output_bias


def test_summing_only_the_changes_gives_the_plain_outputs(weights):
    _, samples = one_game(weights, 0.5)
    state = np.zeros(1, ACTIVATIONS)[0]
    forget(weights, state)
    outputs = [predict(weights, features, state) for features in samples["features"]]
    np.testing.assert_allclose(outputs, plain_outputs(weights, samples), atol=1e-5)


def test_gradients_match_finite_differences(weights):
    _, samples = one_game(weights, 0.5)
    gradients = Weights(*map(np.zeros_like, weights))
    scratch = np.zeros(1, ACTIVATIONS), np.zeros(16, np.float32)
    add_gradients(samples, weights, gradients, *scratch)
    for name, gradient in gradients._asdict().items():
        direction, losses = np.random.default_rng(1).normal(size=gradient.shape), []
        for step in 1e-7, -1e-7:
            moved = weights._replace(**{name: getattr(weights, name) + step * direction})
            losses.append(np.mean((plain_outputs(moved, samples) - samples["target"]) ** 2) / 2)
        slope = (losses[0] - losses[1]) / 2e-7
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-2, abs=1e-5), name


@pytest.mark.parametrize("seat", [0, 1])
def test_each_seat_learns_its_own_result(weights, seat):
    games, samples = one_game(weights, 1.0, seat)
    sizes = [len(player["payoff"]) for player in games.position(0)["players"]]
    lead = sizes[1 - seat] - sizes[seat]
    assert 0 in sizes
    np.testing.assert_allclose(
        samples["lead"] + samples["target"], lead + WIN_BONUS * np.sign(lead)
    )


def test_without_a_trace_the_target_is_the_next_estimate(weights):
    _, samples = one_game(weights, 0.0)
    estimates = samples["lead"] + plain_outputs(weights, samples)
    np.testing.assert_allclose((samples["lead"] + samples["target"])[:-1], estimates[1:], atol=1e-4)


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
