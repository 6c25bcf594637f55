"""Copying, resampling, naming and playing out a `GameBatch`, with `Game` as the reference."""

import json

import numpy as np
import pytest

from env.support import (
    RULE_SETS,
    WIDE_TABLES,
    assert_same,
    first_legal,
    game_after,
    greedy,
    player,
    table,
    with_hidden_cards_moved,
)
from spite_env import ENCODINGS, Game, GameBatch, InputError

TABLES = [*RULE_SETS, *WIDE_TABLES]


def some_games(rules):
    return [game_after(steps, rules, seed=steps) for steps in (0, 7, 30, 61)]


def games_in(batch):
    return [batch.game(row) for row in range(len(batch))]


def positions(games):
    return [game.position() for game in games]


def played_on(game, turns=10**6, choose=greedy):
    game = game.copy()
    while turns and not game.is_over:
        seat = game.to_move
        game.step(choose(game))
        turns -= game.to_move != seat
    return game


@pytest.mark.parametrize("rules", TABLES)
def test_copies_are_exact_and_apart(rules):
    games = some_games(rules)
    batch, before = GameBatch.from_games(iter(games), record=True), positions(games)
    copies = batch.take([3, 0, 3])
    copies.play_out("greedy")
    ends = [played_on(games[row]) for row in (3, 0, 3)]
    assert positions(games_in(copies)) == positions(ends)
    assert [copies.episode(row) for row in range(3)] == [game.episode() for game in ends]
    assert positions(games_in(batch)) == positions(games) == before
    assert copies.is_over.all() and batch.is_over.tolist() == [game.is_over for game in games]


def test_options_are_honoured_and_the_past_pays_nothing():
    going, over = game_after(60), played_on(Game(seed=1))
    batch = GameBatch.from_games([going, over], encoding="moves", progress_reward=0.5).take([0, 1])
    assert_same(batch.slot_actions()[0], ENCODINGS["moves"].actions(going))
    assert (batch.slot_actions()[1] == -1).all()
    end, rewards = played_on(going), batch.play_out("greedy")
    for seat in 0, 1:
        first, last = (len(x.position()["players"][seat]["payoff"]) for x in (going, end))
        assert rewards[0, seat] == 0.5 * (first - last) + (1 if end.winner == seat else -1)
    assert not rewards[1].any() and not batch.play_out("greedy").any()
    again = GameBatch.from_games(GameBatch(2, seed=[4, 5], encoding="moves"), max_actions=3)
    assert_same(again.observe(), GameBatch(2, seed=[4, 5]).observe())
    assert not again.play_out("greedy").any() and again.is_over.all()


def test_no_episode_is_given_that_would_be_another_game():
    laid = Game.from_position(game_after(9).position(), seed=3)
    assert (
        GameBatch.from_games([Game(seed=0), laid], record=True).take([1]).episode(0)
        == laid.episode()
    )
    with pytest.raises(InputError, match="record=True"):
        GameBatch.from_games([laid]).game(0).episode()
    guessed = GameBatch.from_games([game := game_after(9)], record=True).resample(0)
    assert guessed.episode(0).actions == game.episode().actions
    with pytest.raises(InputError, match="resampled batch"):
        guessed.episode(0).game()
    guessed.reset()
    assert guessed.episode(0).game().position() == guessed.game(0).position()


@pytest.mark.parametrize("rules", TABLES)
def test_resample_is_that_of_a_game_with_the_shuffles_to_come(rules):
    games = some_games(rules)
    batch, seats = GameBatch.from_games(games), [0, 1, 1, games[0].rules.players - 1]
    guesses = [
        game.resample(seat, seed)
        for seed, (game, seat) in enumerate(zip(games, seats, strict=True))
    ]
    for seeds in [0, 1, 2, 3], np.arange(4):
        guessed = batch.resample(seats, seeds)
        assert positions(games_in(guessed)) == positions(guesses)
    guessed.play_out("greedy")
    assert positions(games_in(guessed)) == positions(map(played_on, guesses))
    assert positions(games_in(batch)) == positions(games)


def test_copies_of_a_row_get_their_own_guesses_and_dice():
    copies = GameBatch(1, seed=0).take([0] * 20)
    first, again, other = (copies.resample(0, seed).state() for seed in (1, 1, 2))
    assert len(np.unique(first, axis=0)) == 20 and (first == again).all() and (first != other).any()
    assert (copies.resample(0).state() != copies.resample(0).state()).any()
    twin = copies.take(np.ones(20, bool))
    for each in copies, twin:
        each.play_out("random", turns=6)
    assert len(set(copies.keys())) == 20 and (copies.keys() == twin.keys()).all()


@pytest.mark.parametrize("rules", TABLES)
def test_keys_are_equal_just_where_the_views_are(rules):
    games = [game := Game(rules, seed=2)]
    while len(games) < 150 and not game.is_over:
        for action in game.legal_actions()[::3]:
            games.append(game.copy())
            games[-1].step(action)
        game = played_on(game, 1)
    for seat in 0, game.rules.players - 1:
        twins = [
            Game.from_position(with_hidden_cards_moved(each, seat, n), rules)
            for n, each in enumerate(games[::5])
        ]
        keys = GameBatch.from_games(games + twins).keys(seat).tolist()
        views = [json.dumps(each.view(seat)) for each in games + twins]
        assert keys[len(games) :] == keys[: len(games) : 5]
        assert len(set(keys)) == len(set(views)) == len(set(zip(keys, views, strict=True))) > 50


def test_a_key_tells_suits_apart_but_only_for_who_sees_them():
    hands = "9C 9D", "9D 9C", "9C 9C", "9C 9H"
    batch = GameBatch.from_games(
        Game.from_position(table(player("5H", x), player("7S", "2C"))) for x in hands
    )
    own = batch.keys()
    assert own.dtype == np.uint64 and own[0] == own[1] and len(set(own)) == 3
    assert len(set(batch.keys(1))) == 1


@pytest.mark.parametrize("rules", ["malice", WIDE_TABLES[2]])
def test_any_seat_can_be_observed(rules):
    batch = GameBatch.from_games(games := some_games(rules))
    assert_same(batch.observe(1), np.stack([game.observe(1) for game in games]))
    assert_same(
        batch.observe([0, 1, 0, 1]), np.stack([g.observe(n % 2) for n, g in enumerate(games)])
    )
    moves = GameBatch.from_games(batch, encoding="moves")
    assert_same(moves.observe(moves.to_move), moves.observe())
    assert_same(moves.resample(1).observe(1), moves.observe(1))


@pytest.mark.parametrize("rules", ["standard", "skipbo,players=3,payoff_size=6"])
@pytest.mark.parametrize("turns", [0, 1, 4, None])
def test_the_agent_has_the_seat_to_move_and_the_opponent_the_others(rules, turns):
    games = some_games(rules)
    for agent, opponent in ("greedy", first_legal), (first_legal, None):
        batch, ends = GameBatch.from_games(games), []
        batch.play_out(agent, opponent, turns)
        for start in games:

            def choose(game, seat=start.to_move, is_greedy=opponent is not None):
                return (
                    greedy(game) if is_greedy and game.to_move == seat else game.legal_actions()[0]
                )

            ends.append(played_on(start, 10**6 if turns is None else turns, choose))
        assert positions(games_in(batch)) == positions(ends)


def test_a_list_of_opponents_sits_in_the_order_of_play():
    start, seats = game_after(5, "skipbo,players=3"), set()

    class Noting:
        def act(self, game):
            seats.add(game.to_move)
            return greedy(game)

    GameBatch.from_games([start]).play_out("greedy", ["greedy", Noting()], turns=6)
    assert seats == {(start.to_move + 2) % 3}


def test_a_batch_of_no_games_works():
    none = GameBatch(2, seed=0, record=True, encoding="moves").take([]).resample(0)
    assert none.keys().shape == none.is_over.shape == (0,) and not len(none.observe(0)["table"])
    assert none.play_out("greedy").shape == none.step([])[0].shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: GameBatch.from_games([]), "at least one Game"),
        (lambda _: GameBatch.from_games(Game()), "at least one Game"),
        (lambda _: GameBatch.from_games([3]), "expected a Game"),
        (lambda _: GameBatch.from_games([Game(), Game("malice")]), "game 1 has malice"),
        (lambda _: GameBatch.from_games([Game()], rules="malice"), "takes no rules"),
        (lambda _: GameBatch.from_games([Game()], encodng="moves"), "encoding"),
        (lambda batch: batch.take([2]), "from 0 to 1"),
        (lambda batch: batch.take([-1]), "from 0 to 1"),
        (lambda batch: batch.take([0.0]), "from 0 to 1"),
        (lambda batch: batch.take([True]), "2 bools"),
        (lambda batch: batch.take(np.zeros(300_000, int)), "number of games"),
        (lambda batch: batch.resample(2), "seat from 0 to 1"),
        (lambda batch: batch.resample([0]), "each of the 2 games"),
        (lambda batch: batch.resample(0, np.array([1, -1])), "seed"),
        (lambda batch: batch.keys(-1), "seat from 0 to 1"),
        (lambda batch: batch.observe(True), "seat from 0 to 1"),
        (lambda batch: batch.play_out("champion"), "agent=spite_agents.load_agent"),
        (lambda batch: batch.play_out("greedy", turns=-1), "turns"),
        (lambda batch: batch.play_out("greedy", ["greedy"] * 2), "1 other seat"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    batch = GameBatch(2, seed=0)
    with pytest.raises(InputError, match=message):
        call(batch)
    assert_same(batch.state(), GameBatch(2, seed=0).state())
    batch.play_out("greedy")
