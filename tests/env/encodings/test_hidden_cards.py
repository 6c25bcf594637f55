"""At any table, nothing that a player is shown depends on what that player cannot see."""

import random

import pytest
from hypothesis import given

import spite_env
from env.support import (
    WIDE_TABLES,
    any_switches,
    assert_same,
    game_after,
    greedy,
    lively_action,
    make,
    player,
    seeded,
    table_for,
    with_hidden_cards_moved,
)
from spite_env import ENCODINGS, Game


def shown_to(seat, position, rules, seed):
    game = Game.from_position(position, rules, seed)
    shown = [str(game.view(seat)), str(game.resample(seat, seed=0).position())]
    for encoding in ENCODINGS:
        env = spite_env.env(rules=rules, encoding=encoding)
        env.reset(seed, {"position": position})
        shown.append(env.observe(f"player_{seat}"))
        shown += [env.encoding.actions(game), greedy(game)] if seat == game.to_move else []
    return shown


@pytest.mark.slow
@seeded(40)
@given(any_switches)
def test_games_that_look_the_same_are_shown_the_same(switches):
    rules = vars(switches)
    for game in (game_after(steps, rules) for steps in (0, 50)):
        for seat in range(0 if game.is_over else switches.players):
            position = with_hidden_cards_moved(game, seat, seed=0)
            assert position != game.position()
            assert_same(
                shown_to(seat, position, rules, 1), shown_to(seat, game.position(), rules, 2)
            )


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_learners_last_step_shows_nothing_of_the_hand_that_is_to_move(encoding):
    def last_step(hand):
        rules = "skipbo,players=3"
        position = table_for(rules, player("7", "9"), player("8", "5 5 5 5 5"), player("8", hand))
        env = make(rules=rules, encoding=encoding, max_actions=2)
        env.reset(seed=0, options={"position": position})
        result = env.step(env.action_masks().argmax())
        assert env.game.to_move == 2
        return result

    assert_same(last_step("1 2 3 W W"), last_step("12 12 12 12 12"))


@pytest.mark.parametrize("rules", [*WIDE_TABLES[:3], "skipbo,players=3,decks=2,payoff_size=9"])
def test_it_makes_no_difference_which_pack_a_card_is_from(rules):
    # A loaded position takes its cards from the packs in order, so they differ from a deal's.
    game, rng = Game(rules, seed=3), random.Random(3)
    while not game.is_over and len(game.episode().actions) < 120:
        loaded = Game.from_position(game.position(), rules)
        for encoding in ENCODINGS.values():
            assert_same(encoding.encode(game), encoding.encode(loaded))
            assert_same(encoding.actions(game), encoding.actions(loaded))
        seat = rng.randrange(game.rules.players)
        assert_same(game.observe(seat), loaded.observe(seat))
        assert game.resample(seat, seed=0).position() == loaded.resample(seat, seed=0).position()
        game.step(lively_action(game, rng))
