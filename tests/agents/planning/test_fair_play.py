"""Every rung plays legally, reproducibly, and from what it may know."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.planning.positions import positions_of_a_game
from spite_agents import evaluate, load_agent
from spite_env import Game, Rules
from spite_env.engine.actions import is_discard

RUNGS = ["planner", "champion-v1", "search-v1,resamples=4", "champion", "search,resamples=4"]
SWITCHES = st.builds(
    Rules,
    payoff_size=st.integers(1, 26),
    build_stacks=st.integers(1, 4),
    king_as_ace=st.booleans(),
    bonus_kings=st.booleans(),
    forced_aces=st.booleans(),
    discard_all=st.booleans(),
    malice_plays=st.booleans(),
    recycle=st.sampled_from(["at_once", "when_empty"]),
)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "malice"])
@pytest.mark.parametrize("name", ["random", "greedy", "staller", *RUNGS])
def test_hidden_cards_and_the_generator_change_no_choice(name, rules):
    agent = load_agent(name, rules)
    for index, game in enumerate(positions_of_a_game(rules, seed=1)):
        twin = game.resample(game.to_move, seed=index)
        choices = []
        for each in game, twin:
            agent.seed(index)
            choices.append(agent.act(each))
        assert choices[0] == choices[1], game.render()


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "malice"])
@pytest.mark.parametrize("name", RUNGS[1:])
def test_hidden_cards_change_no_explanation(name, rules):
    agent = load_agent(name, rules)
    for game in positions_of_a_game(rules, seed=2, every=5):
        assert agent.explain(game) == agent.explain(game.resample(game.to_move, seed=0))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
@pytest.mark.parametrize("name", ["staller", *RUNGS])
@settings(max_examples=30, deadline=None, derandomize=True)
@given(rules=SWITCHES)
def test_whole_turns_are_legal_under_any_switches(name, rules):
    """Compiled agents are trusted inside the engine, so their games are replayed with checks."""
    env = gym.make("SpiteMalice-v0", rules=rules, opponent=load_agent(name, rules), max_actions=300)
    env.reset(seed=0)
    greedy, is_done = load_agent("greedy"), False
    while not is_done:
        _, _, terminated, truncated, _ = env.step(greedy.act(env.unwrapped.game))
        is_done = terminated or truncated
    assert env.unwrapped.episode().game().position() == env.unwrapped.game.position()


def test_the_champion_says_once_that_the_rules_are_new_to_it():
    champion, game = load_agent("champion"), Game("standard,build_stacks=3", seed=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        champion.act(Game(seed=0))
        assert not caught
        champion.act(game)
        champion.act(game)
    assert len(caught) == 1
    assert "build_stacks=3" in str(caught[0].message)


@pytest.mark.parametrize("name", RUNGS)
def test_copies_play_alike(name):
    agent = load_agent(name, "malice", seed=3)
    copies = [agent, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))]
    for game in positions_of_a_game("malice", seed=3, every=10):
        assert len({each.act(game) for each in copies}) == 1


@pytest.mark.parametrize("name", RUNGS)
def test_threads_change_nothing_in_the_vector_environment(name):
    final = []
    for threads in 1, 3:
        envs = gym.make_vec("SpiteMalice-v0", 200, opponent=load_agent(name), threads=threads)
        observations, infos = envs.reset(seed=0)
        for _ in range(4):
            observations, _, _, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        final.append(observations)
    np.testing.assert_array_equal(*final)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_each_rung_beats_the_one_below(rules):
    """Catches broken weights or features. Strength is measured by benchmarks/strength/ladder.py."""
    assert evaluate("planner", "greedy", rules=rules, games=1000, seed=1).win_rate > 0.75
    for higher, lower in ("champion-v1", "planner"), ("champion", "champion-v1"):
        assert evaluate(higher, lower, rules=rules, games=800, seed=1).decided_share > 0.53


@pytest.mark.parametrize("name", ["champion-v1", "champion"])
def test_explanations_cover_every_legal_action_and_agree_with_the_choice(name):
    champion = load_agent(name, "malice")
    for game in positions_of_a_game("malice", seed=6, every=4):
        explanation = champion.explain(game)
        assert sorted(explanation.scores) == game.legal_actions()
        assert max(explanation.scores.values()) == explanation.value
        assert explanation.scores[champion.act(game)] == explanation.value


def test_the_staller_discards_whenever_it_may():
    staller = load_agent("staller", seed=0)
    for game in positions_of_a_game("malice", seed=2):
        discards = set(filter(is_discard, game.legal_actions()))
        assert staller.act(game) in (discards or game.legal_actions())
