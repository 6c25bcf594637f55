"""A `MoveScorer` in the engine's loop plays as it does when it is handed observations."""

from dataclasses import replace

import numpy as np
import pytest

from paths import FIXTURES
from spite_agents import evaluate, load_agent
from spite_agents.models.compiled.scorer import Layout
from spite_agents.models.format import Model
from spite_agents.models.numpy_agents import LayersAgent
from spite_env import Game, InputError
from spite_env.play import GameArray

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained on the rules")


def scaled(factor):
    model = Model.load(FIXTURES / "moves-run-v1")
    return replace(model, weights={name: factor * x for name, x in model.weights.items()})


@pytest.mark.parametrize(
    ("folder", "rules"),
    [("moves-run-v1", "malice"), ("moves-run-v1", "skipbo"), ("moves-model-v1-three-seats", None)],
)
def test_it_plays_the_same_games(folder, rules):
    compiled = load_agent(FIXTURES / folder)
    plain = LayersAgent(compiled.model, name="plain")
    assert compiled.is_stateless and not plain.is_stateless
    ours, theirs = (evaluate(x, rules=rules, games=60, threads=2) for x in (compiled, plain))
    np.testing.assert_array_equal(ours._actions, theirs._actions)


def test_with_the_games_noise_it_samples_by_its_probabilities():
    agent = load_agent(scaled(3)).replace(samples=True, may_use_games_noise=True)
    games = GameArray(20_000, rules=agent.rules, max_actions=1, record=True)
    games.start(np.full(20_000, 5), agent_seeds=np.arange(20_000))
    agent.play_turns(games, games.all_rows)
    chances = np.zeros(142)
    for action, chance in agent.explain(Game(rules=agent.rules, seed=5)).scores.items():
        chances[action] = chance
    assert agent.is_stateless and chances.max() > 1.5 * chances[chances > 0].min()
    np.testing.assert_allclose(
        np.bincount(games.log[:, 0], minlength=142) / 20_000, chances, atol=0.012
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_scores_that_overflow_are_still_refused():
    with pytest.raises(InputError, match="NaN or infinite"):
        evaluate(scaled(1e30), games=2)


def test_a_deep_and_well_trained_one_is_still_compiled():
    model = Model.load(FIXTURES / "moves-run-v1")
    model = replace(
        model, architecture={"network": "MoveScorer", "options": {"net_arch": [128] * 4}}
    )
    layout = Layout(model)
    weights = layout.named(np.full(layout.size, 0.3, np.float32))
    assert load_agent(replace(model, weights=weights)).is_stateless
