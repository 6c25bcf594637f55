"""What an opponent is handed to decide on."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

from env.support import RULE_SETS, WIDE_TABLES, with_hidden_cards_moved
from spite_env import Game, InputError
from spite_env.play.adapters import adapt


class Witness:
    def __init__(self):
        self.games = []

    def act(self, game):
        self.games.append(game)
        return game.legal_actions()[0]


class Peeker(Witness):
    sees_hidden_cards = True


def handed_and_true(agent, rules="standard", seed=5):
    """Each game that it was handed in one whole game, beside the real one at that step."""
    env = gym.make("SpiteMalice-v0", opponent=agent, rules=rules, seat=0).unwrapped
    _, info = env.reset(seed=seed)
    while "outcome" not in info:
        *_, info = env.step(info["action_mask"].argmax())
    episode = env.episode()
    return [(game, episode.game(len(game.episode().actions))) for game in agent.games[:60]], episode


@pytest.mark.parametrize("rules", [*RULE_SETS, *WIDE_TABLES])
def test_it_looks_the_same_and_holds_other_cards(rules):
    pairs, _ = handed_and_true(Witness(), rules)
    alike = []
    for handed, true in pairs:
        seat = true.to_move
        assert handed.view(seat) == true.view(seat)
        assert handed.resample(seat, seed=3).position() == true.resample(seat, seed=3).position()
        assert handed.episode().actions == true.episode().actions
        assert handed.seed not in (true.seed, 5)
        alike.append(handed.position() == true.position())
    assert len(pairs) > 20 and np.mean(alike) < 0.1
    # A seed for each seat, so it can still tell games apart.
    seeds = {(handed.to_move, handed.seed) for handed, _ in pairs}
    assert (
        len(seeds) == len(dict(seeds)) == len(set(dict(seeds).values())) == true.rules.players - 1
    )


@pytest.mark.parametrize("rules", ["standard", *WIDE_TABLES])
def test_nothing_in_it_depends_on_the_hidden_cards(rules):
    start, agent, handed = Game(rules, seed=8), Witness(), set()
    for seed in range(5):
        position = with_hidden_cards_moved(start, start.to_move, seed)
        adapt(agent).act(Game.from_position(position, rules, seed=1))
        assert agent.games[-1].episode().position is None
        handed.add(str(agent.games[-1].position()))
    assert len(handed) == 1


def test_its_episode_says_why_it_cannot_be_played_again():
    (handed, _), *_ = handed_and_true(Witness())[0]
    for game in handed, handed.copy(), copy.deepcopy(handed), pickle.loads(pickle.dumps(handed)):
        with pytest.raises(InputError, match=r"not told the deal.*sees_hidden_cards"):
            game.episode().game()
    guess = handed.resample(1, seed=0)
    assert guess.episode().game().position() == guess.position()


def test_an_agent_that_asks_for_the_truth_gets_it_and_is_named_for_it():
    pairs, episode = handed_and_true(Peeker())
    assert all(handed.position() == true.position() for handed, true in pairs)
    assert episode.players == ("learner", "Peeker (sees hidden cards)")


@pytest.mark.parametrize(("value", "message"), [(True, "give it act"), ("no", "true or false")])
def test_the_truth_is_refused_where_it_could_not_be_given(value, message):
    def act(observation, mask):
        return mask.argmax()

    act.sees_hidden_cards = value
    with pytest.raises(InputError, match=message):
        gym.make("SpiteMalice-v0", opponent=act)


def test_in_a_batch_an_opponent_ends_its_turn_before_it_sees_another_game():
    agent = Witness()
    envs = gym.make_vec("SpiteMalice-v0", num_envs=8, opponent=agent)
    _, infos = envs.reset(seed=0)
    for _ in range(20):
        *_, infos = envs.step(infos["action_mask"].argmax(1))
    builds = [n for n, game in enumerate(agent.games[:-1]) if game.legal_actions()[0] < 72]
    assert builds and all(agent.games[n].seed == agent.games[n + 1].seed for n in builds)
