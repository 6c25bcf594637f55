"""`turn_endings` against a plain walk of the game, and its features against the position."""

import hashlib
import json

import numpy as np
import pytest

from agents.planning.positions import after, positions_of_a_game, table
from env.support import with_hidden_cards_moved
from paths import FIXTURES
from spite_agents import ENDINGS, turn_endings
from spite_agents.planning.champion import dense, features
from spite_env import Game, GameBatch, InputError, decode_action
from spite_env.notation.cards import card_rank

TABLES = ["standard", "malice", "skipbo,players=4"]
pytestmark = pytest.mark.slow


def summary(game, line):
    """What the mover knows to be left after a line, but for the order of stacks and piles."""
    seat, end = game.to_move, after(game, line).position()
    kinds = [decode_action(action) for action in line]
    spent = sorted((each.kind == "discard", each.source) for each in kinds)
    piles = sorted(list(map(card_rank, pile)) for pile in end["players"][seat]["discards"])
    return str((spent, piles, sorted(map(len, end["builds"]))))


def plain_endings(game):
    """For `standard`."""
    found, seen, lines = set(), set(), [[]]
    while lines:
        line = lines.pop()
        here = after(game, line)
        legal = [(action, decode_action(action)) for action in here.legal_actions()]
        fitted = {move.target for _, move in legal if move.kind == "build" and 0 < move.source < 13}
        is_last_card = len(here.position()["players"][game.to_move]["hand"]) == 1
        for action, move in [each for each in legal if each[0] < 4] or legal:
            if (move.kind, move.source) == ("build", 13) and move.target in fitted:
                continue
            left = summary(game, [*line, action])
            if move.kind == "discard" or move.source == 0 or (is_last_card and move.source < 14):
                found.add(left)
            elif left not in seen:
                seen.add(left)
                lines.append([*line, action])
    return found


def test_every_distinct_ending_is_listed():
    games, compared = positions_of_a_game("standard", seed=4, every=4)[:-2], 0
    endings = turn_endings(GameBatch.from_games(games))
    for game, first, end in zip(games, endings.starts[:-1], endings.starts[1:], strict=True):
        if end - first < 80:
            listed = {summary(game, endings.actions(index)) for index in range(first, end)}
            assert listed == plain_endings(game), game.render()
            compared += len(listed)
    assert compared > 400


@pytest.mark.parametrize("rules", TABLES)
def test_the_features_are_those_of_where_each_line_leads(rules):
    games, named = positions_of_a_game(rules, seed=3, every=6), ENDINGS.for_rules(rules)
    endings, space = turn_endings(GameBatch.from_games(games)), named.observation_space
    assert ((endings.observations >= space.low) & (endings.observations <= space.high)).all()
    checked = 0
    for game, first, end in zip(games, endings.starts[:-1], endings.starts[1:], strict=True):
        for index in range(first, end, 1 + (end - first) // 6):
            line, row = endings.actions(index), endings.observations[index]
            shown = {
                name: row[each.at].reshape(each.shape) for name, each in named.features.items()
            }
            is_discard = decode_action(line[-1]).kind == "discard"
            is_stuck = not (shown["hand_size"].any() or shown["drawable"])
            assert shown["goes_on"] == (not is_discard) or shown["is_over"] or is_stuck
            position = after(game, line).position()
            own = position["players"].pop(game.to_move)
            payoff = card_rank(own["payoff"][-1]) if is_discard else 13
            if payoff == 13:
                continue
            below = [(payoff - 1 - steps) % 12 + 1 for steps in range(12)]
            tops = [card_rank(pile[-1]) for pile in own["discards"] if pile]
            hand, wanted = (
                list(map(card_rank, own["hand"])),
                [len(x) + 1 for x in position["builds"]],
            )
            assert shown["hand"].tolist() == [rank in hand for rank in below]
            assert shown["tops"].tolist() == list(map(tops.count, below))
            assert (2 * shown["stacks"]).tolist() == list(map(wanted.count, below))
            assert shown["hand_size"].sum() == len(hand)
            assert 2 * shown["pile_sizes"][0, 0] == len(tops)
            assert shown["lead"] == min(len(x["payoff"]) for x in position["players"]) - len(
                own["payoff"]
            )
            assert 4 * shown["run_length"][0] == min((payoff - rank) % 12 for rank in wanted)
            checked += 1
    assert checked > 50


def test_every_feature_of_the_champions_has_a_part_in_them():
    read = {
        name
        for each in ENDINGS.for_rules("skipbo,players=3")._dense.values()
        for name in each.sources
    }
    assert read | {"lead"} == (features.TURNING | features.FIXED | features.FURTHER).keys()


@pytest.mark.parametrize("rules", TABLES)
def test_they_are_as_they_were_recorded(rules):
    """Any change is a new version, as stored networks read them."""
    endings = turn_endings(GameBatch.from_games(positions_of_a_game(rules, seed=0)))
    recorded = json.loads((FIXTURES / f"endings-v{dense.VERSION}.json").read_text())
    assert hashlib.sha256(endings.observations.tobytes()).hexdigest() == recorded[rules]


@pytest.mark.parametrize("rules", TABLES)
def test_hidden_cards_other_games_and_threads_change_nothing(rules):
    games = positions_of_a_game(rules, seed=1)
    twins = [Game.from_position(with_hidden_cards_moved(x, x.to_move, 0), rules) for x in games]
    own = turn_endings(GameBatch.from_games(games), cap=64)
    other = turn_endings(GameBatch.from_games(twins, threads=2), cap=64)
    assert np.array_equal(own.observations, other.observations)
    assert all(own.actions(n) == other.actions(n) for n in range(0, len(own), 17))
    alone = turn_endings(games[50], cap=64).observations
    assert np.array_equal(alone, own.observations[own.starts[50] : own.starts[51]])


def test_more_endings_than_the_scratch_space_holds():
    game = max(positions_of_a_game("standard", seed=4), key=lambda each: len(turn_endings(each)))
    one = turn_endings(game)
    count = 170_000 // len(one) + 1
    many = turn_endings(GameBatch.from_games([game] * count))
    assert count <= 256 and (np.diff(many.starts) == len(one)).all()
    assert np.array_equal(many.observations[-len(one) :], one.observations)
    assert many.actions(len(many) - 1) == one.actions(len(one) - 1)


def test_a_win_stands_alone_an_ended_game_has_none_and_a_cap_leaves_one():
    other = {"payoff": "9S 9D", "hand": "7C"}
    winning = table(own={"payoff": "2H", "hand": "AC 5D 9C"}, other=other)
    forced = table(own={"payoff": "8H AH", "hand": "5D 9C"}, other=other)
    over = after(winning, turn_endings(winning).actions(0))
    endings = turn_endings(GameBatch.from_games([over, winning, over, forced]))
    assert over.winner == 0 and endings.starts.tolist() == [0, 0, 1, 1, 2]
    assert endings.observations[:, ENDINGS.features["outcome"].at].tolist() == [[1], [0]]
    assert endings.best([3, 4]).tolist() == [-1, 0, -1, 1]
    assert endings.actions(1) == turn_endings(forced, cap=1).actions(0) == [0]
    assert turn_endings(over).observations.shape == (0, *ENDINGS.observation_space.shape)


def test_bad_input_is_refused(monkeypatch):
    endings = turn_endings(Game(seed=0))
    for call, message in [
        (lambda: turn_endings([Game()]), "from_games"),
        (lambda: turn_endings(Game(), cap=0), "cap"),
        (lambda: turn_endings(Game(), cap=8193), "cap"),
        (lambda: endings.actions(len(endings)), "index"),
        (lambda: endings.best([1.0]), "a value for each"),
        (lambda: endings.best(np.full(len(endings), np.nan)), "NaN"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    monkeypatch.setattr("spite_agents.planning.packing.MAX_BYTES", 1000)
    with pytest.raises(InputError, match="fewer games at a time"):
        turn_endings(Game(seed=0))
