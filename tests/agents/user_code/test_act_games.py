"""An agent with `act_games` plays everywhere, and is handed a fair batch."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from env.support import assert_same, first_legal, game_after, with_hidden_cards_moved
from spite_agents import evaluate, load_agent
from spite_env import Game, GameBatch, InputError


class First:
    def __init__(self):
        self.batches = []

    def act_games(self, batch):
        self.batches.append(batch.take(np.arange(len(batch))))
        actions = batch.action_mask().argmax(1)
        batch.play_out("random")  # The batch is its own.
        return actions


@pytest.mark.parametrize("rules", ["malice,payoff_size=4", "skipbo,players=3,payoff_size=3"])
def test_it_is_asked_about_all_its_games_at_once(rules):
    agent = First()
    own, plain = (evaluate(x, games=12, rules=rules) for x in (agent, first_legal))
    assert all(own.episode(n).actions == plain.episode(n).actions for n in range(12))
    assert max(map(len, agent.batches)) > 3 and not any(x.is_over.any() for x in agent.batches)


@pytest.mark.parametrize("rules", ["standard", "malice", "skipbo,players=4"])
def test_deals_that_look_the_same_are_handed_over_as_the_same(rules):
    game, spy = game_after(40, rules), First()
    twin = Game.from_position(with_hidden_cards_moved(game, game.to_move, 0), rules, seed=9)
    assert twin.position() != game.position()
    assert load_agent(spy).act(game) == load_agent(spy).act(twin)
    one, other = spy.batches
    assert one.game(0).view(game.to_move) == game.view(game.to_move)
    assert one.game(0).seed == other.game(0).seed != game.seed
    for _ in range(2):  # The rest of this game, and the row's next.
        assert_same(one.state(), other.state())
        assert_same(one.play_out("random", "greedy"), other.play_out("random", "greedy"))
        assert_same(one.state(), other.state())
        one.reset(), other.reset()


def test_an_oracle_gets_the_truth_and_says_so():
    oracle, game = First(), game_after(40)
    oracle.sees_hidden_cards = True
    assert load_agent(oracle).name == "First (sees hidden cards)"
    load_agent(oracle).act(game)
    assert oracle.batches[0].game(0).position() == game.position()


def test_an_environments_limit_and_rewards_do_not_reach_it():
    options = {"max_actions": 8, "progress_reward": 0.5, "draw_reward": -3}
    envs = gym.make_vec("SpiteMalice-v0", 8, opponent=(agent := First()), **options)
    envs.reset(seed=0)
    rewards = agent.batches[0].play_out("greedy")
    assert set(rewards.flat) == {-1, 1}


def test_it_may_name_an_encoding_and_have_memory():
    class Counting:
        encoding, most = "moves", 0

        def initial_state(self):
            return np.zeros(1)

        def act_games(self, batch, states):
            assert batch.observe().keys() == {"table", "moves"}
            self.most = max(self.most, states.max())
            return batch.slot_actions()[:, 0], states + 1

    batch = GameBatch(3, seed=0)
    batch.play_out(agent := Counting(), "greedy", turns=9)
    assert agent.most >= 4


def test_slots_in_place_of_actions_are_explained():
    class Slots:
        encoding = "moves"

        def act_games(self, batch):
            return np.zeros(len(batch), int)

    with pytest.raises(InputError, match=r"illegal.*slot_actions"):
        evaluate(Slots(), games=2)


def test_a_file_of_its_own_is_fingerprinted_by_its_method(scratch_folder):
    source = "class Mine:\n  def act_games(self, b):\n    return b.action_mask().argmax(1)\n"
    Path("searching.py").write_text(source)
    first = evaluate("searching.py:Mine", games=2).fingerprints
    Path("searching.py").write_text(source.replace("argmax(1)", "argmax(-1)"))
    assert evaluate("searching.py:Mine", games=2).fingerprints != first
