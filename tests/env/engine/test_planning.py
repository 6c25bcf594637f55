"""The seams that planners lean on: the two halves of a step, and lines of several actions."""

import random

import numpy as np
import pytest

from env.support import RULE_SETS, WIDE_TABLES, game_after, lively_action, player, table
from spite_env import Game, decode_action, encode_action
from spite_env.engine.hidden import blind
from spite_env.engine.moves import move_card, settle, settling_reveals
from spite_env.engine.state import KINGS
from spite_env.jit import jit
from spite_env.notation.records import read_position
from spite_env.play.game import copy_of_row
from spite_env.play.turns import MAX_LINE, turn_loop


@pytest.mark.parametrize("rules", RULE_SETS)
def test_only_settling_touches_what_is_hidden_and_it_says_when(rules):
    game, rng, reveals = Game(rules, 2), random.Random(2), set()
    while not game.is_over:
        action, games = lively_action(game, rng), copy_of_row(game)
        record, before = games.records[0]["game"], games.records["game"].copy()
        move_card(record, action)
        for field in ("generator", "stock", "stock_size", "to_move"):
            assert (record[field] == before[field][0]).all()
        says, moved = settling_reveals(record), games.position(0)
        settle(record, action)
        game.step(action)
        assert games.position(0) == game.position()
        if decode_action(action).kind != "discard":
            has_changed = moved["players"] != game.position()["players"]
            assert says == (has_changed or game.winner is not None)
            reveals.add(says)
    assert reveals == {False, True}


@turn_loop
@jit
def follow_script(_game, script, _noise, line):
    for index, action in enumerate(script):
        line[index] = action
    return len(script)


@pytest.mark.parametrize("max_actions", [1, 2, 3, 4])
def test_a_line_is_played_to_its_end_or_to_the_limit(max_actions):
    script = [
        encode_action(*each) for each in [("build", 1, 0), ("build", 2, 0), ("discard", 9, 0)]
    ]
    games = copy_of_row(Game.from_position(table(player("7H", "AC 2C 9C"), player("8S"))))
    games.records["max_actions"], games.log = max_actions, np.zeros((1, 9), np.uint8)
    line = np.empty(MAX_LINE, np.int64)
    follow_script(games.records, games.log, games.all_rows, np.array(script), line, False)
    assert games.actions(0) == script[:max_actions]


@pytest.mark.parametrize("rules", [*RULE_SETS, *WIDE_TABLES[:4]])
def test_a_blinded_game_holds_nothing_that_the_mover_cannot_see(rules):
    game = game_after(30, rules)
    records = [copy_of_row(game.resample(game.to_move, seed)).records for seed in (1, 2)]
    hidden = [
        read_position(each[0]["game"], game.rules)["players"][0]["payoff"][:-2] for each in records
    ]
    assert hidden[0] != hidden[1]
    for each in records:
        state, unseen = each[0]["game"], []
        for side in state["players"][: game.rules.players]:
            pile = [side["payoff"]["top"]]
            while pile[-1]:
                pile.append(state["beneath"][pile[-1]])
            unseen += pile[side["payoff_seen"] - 1 :]
        hands = state["players"]["held"]
        own, others = hands[game.to_move].copy(), np.arange(len(hands)) != game.to_move
        assert (hands[others] & ~KINGS).any()
        blind(state)
        assert not state["stock"].any() and state["generator"] == 0
        assert not state["beneath"][unseen].any()
        assert (hands[game.to_move] == own).all()
        assert not (hands[others] & ~(KINGS if game.rules.bonus_kings else 0)).any()
        assert state["stock_size"] == len(game.position()["stock"])
