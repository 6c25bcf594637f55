"""The champion's compiled network and its learning, against NumPy."""

import dataclasses

import numpy as np
import pytest

from spite_agents import evaluate, load_agent
from spite_agents.planning.agent import ValueAgent
from spite_agents.planning.champion.network import MAX_SUM, ODDS_A_CARD, UPPER, Weights, for_play
from spite_agents.planning.champion.value_function import checked_weights
from spite_env.jit.lanes import aligned_zeros
from spite_env.play.array import GameArray
from spite_env.play.compiled import Greedy
from spite_env.play.loop import play_out
from spite_train import train
from spite_train.algorithms.td.compiled.gradients import CHANCE_WEIGHT, PASS, add_gradients
from spite_train.algorithms.td.compiled.learner import CompiledLearner
from spite_train.algorithms.td.siblings import CHANCE, CHOSEN, LEAD, SIBLING


@pytest.fixture(scope="module")
def weights():
    return checked_weights(load_agent("champion", "malice").model, 2)


def learned_from(weights, trace_decay, *, count=1, seat=0):
    games = GameArray(count, rules="malice", record=True)
    games.start(5 + np.arange(count), seats=seat)
    learner = CompiledLearner(games, for_play(weights), exploration=0.0, cap=48)
    play_out(games, learner, Greedy())
    return games, learner.labelled_samples(trace_decay)


def plain_outputs(weights, samples):
    """By sample and ending: the final lead, and the odds before they are squashed."""
    width = len(weights.second) // UPPER
    places = samples["slots"][..., None].astype(int) * (width // 12) + np.arange(width)
    squares = weights.first.astype(float)[places].sum(axis=2).clip(0, MAX_SUM) ** 2
    second = np.maximum(squares @ weights.second.reshape(UPPER, -1).T + weights.second_bias, 0)
    third = np.maximum(second @ weights.third.reshape(UPPER, -1) + weights.third_bias, 0)
    outputs = (second + third) @ weights.output.reshape(2, -1).T + weights.output_bias
    lead = samples["leads"] + outputs[..., LEAD]
    return lead, ODDS_A_CARD * lead + outputs[..., CHANCE]


def squashed(odds):
    return 0.5 + 0.5 * odds / np.sqrt(4 + odds**2)


def test_without_a_trace_the_target_is_the_plain_networks_next_estimate(weights):
    """So the integers of play agree with the floats of training."""
    _, samples = learned_from(weights, 0.0)
    lead, odds = plain_outputs(weights, samples[1:])
    targets = samples["targets"][:-1, CHOSEN]
    np.testing.assert_allclose(targets[:, LEAD], lead[:, CHOSEN], atol=0.1)
    np.testing.assert_allclose(targets[:, CHANCE], squashed(odds[:, CHOSEN]), atol=0.01)


@pytest.mark.parametrize("seat", [0, 1])
def test_with_a_full_trace_each_seat_learns_its_own_result(weights, seat):
    games, samples = learned_from(weights, 1.0, seat=seat)
    sizes = [len(player["payoff"]) for player in games.position(0)["players"]]
    lead = sizes[1 - seat] - sizes[seat]
    assert 0 in sizes
    np.testing.assert_allclose(samples["targets"][:, CHOSEN] - (lead, lead > 0), 0, atol=1e-4)


@pytest.mark.slow
def test_luck_cancels_between_siblings(weights):
    _, samples = learned_from(weights, 0.3, count=8)
    samples = samples[samples["confidence"] == 1]
    errors = plain_outputs(weights, samples)[0] - samples["targets"][..., LEAD]
    assert len(samples) > 50
    assert 0 < np.var(errors[:, SIBLING] - errors[:, CHOSEN]) < np.var(errors[:, CHOSEN]) / 5


def test_gradients_match_finite_differences(weights):
    """The chance's error is applied to the odds as if the curve were the logistic."""
    samples, sibling_weight = learned_from(weights, 0.5)[1][:40], 3.0
    assert {0, 1} < set(samples["confidence"])
    gradients = Weights(*(aligned_zeros(len(each), np.float32) for each in weights))
    scratch = aligned_zeros(3, PASS), np.zeros((2, 2))
    add_gradients(samples, weights, gradients, sibling_weight, *scratch)
    lead, odds = plain_outputs(weights, samples)
    errors = (np.stack([lead, squashed(odds)], axis=-1) - samples["targets"]) * (1, CHANCE_WEIGHT)
    confidence = samples["confidence"][:, None, None]
    deltas = errors / 2 + sibling_weight * confidence * (errors - errors[:, ::-1])
    deltas[samples["confidence"] == 0, SIBLING] = deltas[samples["confidence"] == 0, CHOSEN]
    for name, gradient in gradients._asdict().items():
        direction, sums = np.random.default_rng(1).normal(size=gradient.shape), []
        if name == "first":
            direction[: len(weights.second) // UPPER] = 0  # The row of no feature.
        for step in 1e-7, -1e-7:
            moved = weights._replace(**{name: getattr(weights, name) + step * direction})
            lead, odds = plain_outputs(moved, samples)
            own_odds = odds - ODDS_A_CARD * lead  # The chance sends no gradient to the lead.
            sums.append((np.stack([lead, own_odds], axis=-1) * deltas).sum() / len(samples))
        slope = (sums[0] - sums[1]) / 2e-7
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-2, abs=1e-4), name


@pytest.mark.slow
def test_training_beats_the_untrained_network(tmp_path):
    evaluation = {"games": 2, "final_games": 2, "keep": "last"}
    config = {"algorithm": "td", "total_steps": 80_000, "evaluation": evaluation}
    run = train(config, out=tmp_path / "run")
    assert evaluate(run, games=400, seed=1).win_rate > 0.5  # Untrained, it wins about a quarter.


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"architecture": {"features": 2, "rank_units": 16}}, "does not fit"),
        ({"architecture": {"features": 2, "rank_units": 10**9}}, "rank_units"),
        ({"architecture": {"features": 2, "rank_units": 20}}, "multiple of 16"),
        ({"weights": {}}, "missing"),
    ],
)
def test_a_model_that_would_be_read_out_of_bounds_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        ValueAgent(dataclasses.replace(load_agent("champion").model, **change), name="bad")


def test_a_weight_too_large_for_the_integers_is_refused():
    model = load_agent("champion").model
    weights = {**model.weights, "second": model.weights["second"] + np.float32(9)}
    with pytest.raises(ValueError, match="second holds a weight beyond"):
        ValueAgent(dataclasses.replace(model, weights=weights), name="bad")


def test_features_of_a_later_release_are_refused(tmp_path):
    model = load_agent("champion").model
    dataclasses.replace(model, architecture={"features": 4}).save(tmp_path)
    with pytest.raises(ValueError, match=r"value features.*upgrade"):
        load_agent(tmp_path)
