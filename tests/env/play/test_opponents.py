"""Every kind of agent as the opponent, changing it, and spreading it over threads."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from env.support import (
    ID,
    ILLEGAL,
    assert_same,
    first_legal,
    game_after,
    make,
    player,
    random_actions,
    table,
)
from spite_env import Game, GameBatch, InputError
from spite_env.jit.threads import for_chunks
from spite_env.play.array import GameArray
from spite_env.play.compiled import Greedy, Random
from spite_env.play.encoders import find_encoding
from spite_env.play.loop import play_out
from spite_env.play.python_agents import AgentError


class Meddler:
    def act(self, game):
        action = game.legal_actions()[0]
        game.step(action)
        return action


class Batched:
    def __init__(self):
        self.sizes = []

    def act_batch(self, observations, masks):
        assert (observations.dtype, masks.dtype) == (np.float32, bool)
        self.sizes.append(len(masks))
        return masks.argmax(axis=1).astype(np.int32)


class Seeded:
    def seed(self, seed):
        self.rng = np.random.RandomState(seed)

    def act(self, game):
        return self.rng.choice(game.legal_actions())


def run(steps=40, size=8, **options):
    envs, rng = gym.make_vec(ID, size, **options), np.random.default_rng(0)
    results = [envs.reset(seed=0)]
    for _ in range(steps):
        results.append(envs.step(random_actions(results[-1][-1]["action_mask"], rng)))
    return results


def test_each_kind_of_agent_plays_the_same():
    batched, expected = Batched(), run(opponent=first_legal)
    assert_same(run(opponent=Meddler()), expected)
    assert_same(run(opponent=batched), expected)
    assert max(batched.sizes) > 4
    assert not np.array_equal(run()[-1][0], expected[-1][0])


def test_a_compiled_agent_plays_as_it_does_through_act():
    class Wrapped:
        act = Greedy().act

    assert_same(run(opponent=Wrapped(), rules="malice"), run(opponent="Greedy", rules="malice"))


def test_a_function_is_shown_its_own_side():
    shown = []
    game = Game(seed=0)
    env = make(seat=1 - game.to_move, opponent=lambda *seen: shown.append(seen) or seen[1].argmax())
    env.reset(seed=0)
    assert_same(shown[0], (game.observe(game.to_move), game.action_mask()))


def test_an_agent_with_a_seed_is_seeded_at_reset():
    assert_same(run(opponent=Seeded()), run(opponent=Seeded()))


def test_random_takes_each_legal_action_equally_often():
    game = next(
        game
        for game in (game_after(steps, "malice") for steps in range(20, 200))
        if max(game.legal_actions()) >= 124 and set(game.legal_actions()) & set(range(56, 72))
    )
    agent = Random(seed=0)
    actions, counts = np.unique([agent.act(game) for _ in range(1500)], return_counts=True)
    assert actions.tolist() == game.legal_actions()
    assert stats.chisquare(counts).pvalue > 1e-4


def test_random_plays_each_game_differently():
    envs = gym.make_vec(ID, 20, opponent="random", seat=1, record=True)
    envs.reset(seed=0, options={"position": table(player("7H", "3C 4C 5C 6C"), player("8S"))})
    assert len({envs.episode(row).actions for row in range(20)}) > 5


@pytest.mark.parametrize(
    ("opponent", "message"),
    [("planner", r"spite_agents.load_agent\('planner'\)"), (Meddler, "instance"), (3, "not an")],
)
def test_what_is_no_agent_is_refused(opponent, message):
    with pytest.raises(InputError, match=message):
        make(opponent=opponent)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(lambda: ILLEGAL, "is illegal"), (lambda: 1 / 0, "ZeroDivision"), (lambda: 1.0, "integer")],
)
def test_a_failing_opponent_is_named_and_needs_a_reset(answer, message):
    def faulty(_observation, _mask):
        return answer()

    env = make(opponent=faulty, seat=1 - Game(seed=0).to_move)
    with pytest.raises(AgentError, match=f"faulty failed at step 0 of game 0: .*{message}"):
        env.reset(seed=0)
    with pytest.raises(InputError, match="call reset"):
        env.step(0)
    env.set_opponent("greedy")
    assert env.reset(seed=0)[1]["action_mask"].any()


def test_a_batch_agents_action_outside_the_table_is_refused():
    class Wild:
        def act_batch(self, _observations, masks):
            return np.full(len(masks), 10**6)

    with pytest.raises(AgentError, match="1000000 is no action"):
        run(opponent=Wild())


def test_a_new_opponent_starts_at_each_rows_next_deal():
    def last_legal(_observation, mask):
        return mask.nonzero()[0][-1]

    policies = {"first_legal": first_legal, "last_legal": last_legal}
    envs = gym.make_vec(ID, 3, opponent=first_legal, seat=0, record=True)
    envs.reset(seed=0)
    envs.set_opponent("random")
    envs.set_opponent(last_legal)
    envs.reset(options={"reset_mask": np.array([False, True, False])})
    for _ in range(12):
        envs.step(envs.action_masks().argmax(axis=1))
    for row, name in enumerate(["first_legal", "last_legal", "first_legal"]):
        episode = envs.episode(row)
        assert episode.players == ("learner", name)
        for step, action in enumerate(episode.actions):
            game = episode.game(step)
            assert game.to_move == 0 or action == policies[name](None, game.action_mask())


@pytest.mark.parametrize("opponent", ["greedy", "random"])
def test_threads_change_no_step(opponent):
    options = {"steps": 6, "size": 2100, "opponent": opponent, "max_actions": 12}
    assert_same(run(threads=3, **options), run(**options))


def test_threads_change_no_observation_of_a_batch():
    assert_same(GameBatch(3000, seed=0, threads=3).observe(), GameBatch(3000, seed=0).observe())


def test_threads_change_no_playout():
    logs = []
    for threads in (1, 3):
        games = GameArray(1500, rules="malice", record=True, threads=threads)
        games.seed(games.all_rows, games.row_seeds(0))
        games.deal(games.all_rows)
        play_out(games, Greedy(), Random())
        assert not find_encoding("tensor").masks(games, games.all_rows).any()
        logs.append(games.log)
    assert_same(*logs)


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("size", [0, 1, 16, 17, 101])
def test_chunks_are_bounded_and_cover_each_row_once(size, threads):
    parts = []
    for_chunks(parts.append, size, 16, threads)
    assert sorted(row for part in parts for row in range(size)[part]) == list(range(size))
    assert all(part.stop - part.start <= 16 for part in parts)


def test_environments_that_seed_one_agent_in_turn_are_refused():
    agent = Seeded()
    first = gym.make_vec(ID, 8, opponent=agent)
    first.reset(seed=1)
    second = gym.make_vec(ID, 8, opponent=agent)
    second.reset(seed=2)
    for use in lambda: first.step(first.action_masks().argmax(1)), first.reset:
        with pytest.raises(InputError, match="another environment has seeded the opponent Seeded"):
            use()
    second.step(second.action_masks().argmax(1))
    first.reset(seed=1)  # One after the other is no sharing.
    first.step(first.action_masks().argmax(1))


@pytest.mark.parametrize("threads", [1, 2])
def test_the_log_grows_with_the_games_and_misses_no_action(monkeypatch, threads):
    def played(max_actions):
        games = GameArray(
            600, rules="malice", max_actions=max_actions, record=True, threads=threads
        )
        games.seed(games.all_rows, games.row_seeds(0))
        games.deal(games.all_rows)
        play_out(games, Greedy(), Greedy())
        envs = gym.make_vec(ID, 2, max_actions=max_actions, record=True)
        envs.reset(seed=0)
        for _ in range(60):
            envs.step(envs.action_masks().argmax(1))
        return games.log.shape[1], ([games.actions(row) for row in range(600)], envs.episode(1))

    _, expected = played(2000)
    monkeypatch.setattr("spite_env.play.array.LONGEST_TURN", 60)
    width, actions = played(1_000_000)
    assert actions == expected and 120 < width < 2000
