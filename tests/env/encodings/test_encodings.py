"""`relative` and `moves`: what their slots hold, and what their features say."""

import dataclasses
import pickle
import random

import numpy as np
import pytest
from hypothesis import given

import spite_env
from env.encodings.extremes import EXTREMES, played_on
from env.encodings.plain_features import Seen
from env.support import (
    RULE_SETS,
    SLOT_ENCODINGS,
    WIDE_TABLES,
    any_switches,
    assert_same,
    game_after,
    lively_action,
    player,
    seeded,
    table,
)
from spite_env import ENCODINGS, Game, decode_action, encode_action

RELATIVE, MOVES = ENCODINGS["relative"], ENCODINGS["moves"]


def positions(switches, steps=260, every=4):
    game, rng = Game(dataclasses.asdict(switches), 0), random.Random(0)
    for step in range(steps):
        if step % every == 0 or game.is_over:
            yield game
        if game.is_over:
            return
        game.step(lively_action(game, rng))


def distinct_actions(game):
    """The first of the legal actions that move the same card onto the same thing."""
    position, found = game.position(), {}
    for action in game.legal_actions():
        kind, source, target = decode_action(action)
        if kind == "build":
            target = len(position["builds"][target])
        elif kind == "discard" and not position["players"][game.to_move]["discards"][target]:
            target = "empty"
        found.setdefault((kind, source, target), action)
    return sorted(found.values())


def check_slots(game):
    for encoding in RELATIVE.for_rules(game.rules), MOVES.for_rules(game.rules):
        (observation, mask), actions = encoding.encode(game), encoding.actions(game)
        assert observation in encoding.observation_space
        assert mask.dtype == bool and mask.tolist() == (actions >= 0).tolist()
        assert sorted(actions[mask]) == distinct_actions(game)
    assert actions[: mask.sum()].tolist() == distinct_actions(game)


def check_features(array, features, part, expected):
    wanted = np.zeros(len(array))
    for name, value in expected.items():
        feature = features[name]
        assert feature.part == part
        wanted[feature.at] = [min(max(each, feature.low), feature.high) for each in np.ravel(value)]
    if np.abs(array - wanted).max() >= 1e-6:
        for name, feature in features.items():
            if feature.part == part:
                assert array[feature.at] == pytest.approx(wanted[feature.at], abs=1e-6), name


def check_all_features(game):
    seen = Seen(game.view(game.to_move), game.to_move, game.rules)
    relative, moves = RELATIVE.for_rules(game.rules), MOVES.for_rules(game.rules)
    glance, (observation, mask) = seen.table(not game.is_over), moves.encode(game)
    check_features(observation["table"], moves.features, "table", glance)
    for row, action in zip(observation["moves"][mask], moves.actions(game), strict=False):
        check_features(row, moves.features, "moves", seen.row(action))
    assert not observation["moves"][~mask].any()
    places = seen.places(can_discard=game.action_mask()[72:124].any())
    check_features(relative.encode(game)[0], relative.features, None, glance | places)


@pytest.mark.slow
@seeded(70)
@given(any_switches)
def test_each_distinct_move_has_one_slot(switches):
    for game in positions(switches):
        check_slots(game)


def test_the_slots_hold_the_most_moves_that_a_position_can_have():
    mine = player("KC", "4H 5H 6H 7C KD", ["KH", "KS", "KC", "KD"])
    builds = ["AC 2C 3C", "AD 2D 3D 4D", "AH 2H 3H 4C 5C", "AS 2S 3S 4S 5S 6S"]
    game = Game.from_position(table(mine, player("5H"), builds), {"malice_plays": True})
    check_slots(game)
    assert MOVES.encode(game)[1].all()


@pytest.mark.parametrize("piles", [["5H", "5H", "5D", "5D"], ["4H", "5H", "6H", "6H"]])
def test_piles_that_show_the_same_keep_a_slot_each(piles):
    mine = player("4H", "5C 4C", piles)
    position = table(mine, player("5S" if "5D" in piles else "5H"), ["AC 2C 3C 4D"])
    check_slots(Game.from_position(position, {"malice_plays": True}))


@pytest.mark.slow
@seeded(50)
@given(any_switches)
def test_the_features_are_as_described(switches):
    for game in positions(switches, every=9):
        check_all_features(game)


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_positions_have_their_slots_and_features(name):
    for game in played_on(name):
        check_slots(game)
        check_all_features(game)


@seeded(20)
@given(any_switches)
def test_a_slot_of_relative_means_what_the_docs_say(switches):
    for game in positions(switches):
        seen = Seen(game.view(game.to_move), game.to_move, game.rules)
        for slot in np.flatnonzero(RELATIVE.encode(game)[1]):
            kind, source, target = decode_action(RELATIVE.actions(game)[slot])
            first, second = divmod(slot % 49, 7)
            assert kind == ("build" if slot < 49 else "discard" if slot < 84 else "malice")
            if kind == "build":
                assert seen.own.wanted[target] == seen.stack_places()[first]
                assert min(second, 3) == {0: 0, 13: 2}.get(source, 1 if source < 13 else 3)
            elif kind == "discard":
                assert source == seen.card_places()[first]
                assert target == seen.pile_places(source)[second]
            else:
                place = 4 if source > 13 else source and 2 + source - seen.other.payoff
                assert min(slot - 84, 4) == place


def test_the_pile_that_uncovers_the_next_rank_comes_first():
    mine = player("5H", "9C", ["8C 3C", "4C 3D", "KC", "3H"])
    game = Game.from_position(table(mine, player("8S"), ["AC 2C"]))
    builds = [encode_action("build", 14 + pile, 0) for pile in (1, 3, 0, 2)]
    assert RELATIVE.actions(game)[3:7].tolist() == builds


@pytest.mark.parametrize("encoding", SLOT_ENCODINGS)
@pytest.mark.parametrize("rules", RULE_SETS)
def test_hidden_cards_change_nothing_that_either_seat_is_shown(encoding, rules):
    def shown(game, seat):
        env = spite_env.env(rules=rules, encoding=encoding)
        env.reset(0, {"position": game.position()})
        is_mover = seat == game.to_move
        return env.observe(f"player_{seat}"), is_mover and env.encoding.actions(game)

    for steps in range(0, 120, 5):
        game = game_after(steps, rules, seed=steps)
        for seat in 0, 1:
            assert_same(shown(game, seat), shown(game.resample(seat, seed=1), seat))


@pytest.mark.parametrize("rules", ["malice", *WIDE_TABLES])
def test_out_of_turn_a_player_sees_the_table_and_no_move(rules):
    env = spite_env.env(rules=rules, encoding="moves")
    env.reset(0, {"position": game_after(25, rules).position()})
    game, features = env.game, env.encoding.features
    for seat in set(range(game.rules.players)) - {game.to_move}:
        seen, glance = env.observe(f"player_{seat}"), Seen(game.view(seat), seat, game.rules)
        check_features(seen["observation"]["table"], features, "table", glance.table(False))
        assert not seen["observation"]["moves"].any() and not seen["action_mask"].any()


@pytest.mark.parametrize("name", ENCODINGS)
def test_further_seats_only_add_features_at_the_end(name):
    known = ENCODINGS[name].features
    assert ENCODINGS[name].for_rules("skipbo") is ENCODINGS[name]
    for places, rules in enumerate(WIDE_TABLES[1:], start=2):
        encoding = ENCODINGS[name].for_rules(rules)
        added = encoding.features.keys() - known.keys()
        assert {each: encoding.features[each] for each in known} == known
        assert added and all(each.startswith(f"seat_{places}_") for each in added)
        assert pickle.loads(pickle.dumps(encoding)) is encoding
        known = encoding.features


def test_the_tensor_is_an_encoding_too():
    tensor, game = ENCODINGS["tensor"], game_after(30)
    assert_same(tensor.encode(game), (game.observe(game.to_move), game.action_mask()))
    assert [each for each in tensor.actions(game) if each >= 0] == game.legal_actions()
    assert {n: f.at for n, f in tensor.features.items()} == spite_env.OBSERVATION_SECTIONS
    assert pickle.loads(pickle.dumps(tensor)) is tensor


def test_no_two_features_of_an_encoding_share_a_name():
    sizes = [space.shape[-1] for space in MOVES.observation_space.values()]
    assert sum(each.at.stop - each.at.start for each in MOVES.features.values()) == sum(sizes)
