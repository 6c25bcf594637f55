"""`GameBatch`, with `Game` as its reference."""

import numpy as np
import pytest

from env.support import ILLEGAL, RULE_SETS, assert_same, greedy
from spite_env import Game, GameBatch, InputError


def payoff_sizes(game):
    return np.array([len(who["payoff"]) for who in game.position()["players"]])


@pytest.mark.parametrize("rules", RULE_SETS)
def test_each_row_is_a_game(rules):
    rules, seeds = f"{rules},payoff_size=5", [3, 4, 5]
    batch = GameBatch(3, seed=seeds, rules=rules, progress_reward=0.25)
    games = [Game(rules, seed) for seed in seeds]
    starts, totals = [payoff_sizes(game) for game in games], np.zeros((3, 2))
    while not all(game.is_over for game in games):
        assert batch.to_move.tolist() == [game.to_move for game in games]
        assert_same(batch.observe(), np.stack([game.observe(game.to_move) for game in games]))
        assert_same(batch.action_mask(), np.stack([game.action_mask() for game in games]))
        actions = [-7 if game.is_over else greedy(game) for game in games]
        rewards, terminated, truncated = batch.step(actions)
        totals += rewards
        for game, action in zip(games, actions, strict=True):
            if not game.is_over:
                game.step(action)
        assert terminated.tolist() == [game.is_over for game in games]
        assert not truncated.any()
    for game, start, total in zip(games, starts, totals, strict=True):
        result = np.where(np.arange(2) == game.winner, 1, -1)
        assert (total == result + (start - payoff_sizes(game)) / 4).all()


def test_a_truncated_game_stays_as_it_is():
    batch = GameBatch(2, seed=0, max_actions=1, draw_reward=-1)
    actions = batch.action_mask().argmax(axis=1)
    batch.step(actions)
    before = batch.observe()
    rewards, terminated, truncated = batch.step(actions)
    assert truncated.all() and not terminated.any() and not rewards.any()
    assert not batch.action_mask().any()
    assert_same(batch.observe(), before)
    assert batch.game(0).legal_actions()


def test_a_forfeit_is_paid_once():
    batch = GameBatch(2, seed=0)
    actions, mover = batch.action_mask().argmax(axis=1), batch.to_move[1]
    with pytest.warns(UserWarning, match="forfeits"):
        rewards, terminated, _ = batch.step([actions[0], ILLEGAL])
    assert (rewards[1, mover], rewards[1, 1 - mover], terminated.tolist()) == (-1, 1, [False, True])
    assert not batch.step(batch.action_mask().argmax(axis=1))[0].any()


@pytest.mark.parametrize(
    ("where", "rows"),
    [(None, [0, 1, 2]), ([True, False, True], [0, 2]), ([2, 1], [1, 2]), (1, [1]), ([], [])],
)
def test_reset_deals_the_chosen_rows(where, rows):
    batch = GameBatch(3, seed=[0, 1, 2])
    batch.reset(where)
    assert [row for row in range(3) if batch.game(row).seed != row] == rows


@pytest.mark.parametrize("where", [[1, 0, 1], [True], [3], [-1], [0.0], "all"])
def test_reset_refuses_what_it_could_misread(where):
    with pytest.raises(InputError, match="3 bools"):
        GameBatch(3).reset(where)


def test_the_caller_may_bring_buffers():
    batch = GameBatch(3, seed=0)
    for read in batch.observe, batch.action_mask:
        out = np.ones_like(read())
        assert read(out=out) is out
        assert_same(out, read())
        frozen = out.copy()
        frozen.flags.writeable = False
        for bad in (out[:2], out.astype(np.float64), np.asfortranarray(out), frozen, out.tolist()):
            with pytest.raises(InputError, match="out must be"):
                read(out=bad)
