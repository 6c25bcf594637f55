"""Deals, reshuffles and resamples are legal and uniform. Every seed is fixed."""

import dataclasses
import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from scipy import stats

from env.engine.plain_rules import KING, TWO_DECKS, every_card, packs, rank, rubbed_off
from env.support import (
    RULE_SETS,
    WIDE_TABLES,
    any_switches,
    game_after,
    player,
    seeded,
    switches_of,
    table,
)
from spite_env import Game, GameBatch, encode_action

SURPRISE = 1e-4


def assert_uniform(draws, weights):
    counts, total = Counter(draws), sum(weights.values())
    assert set(counts) <= set(weights)
    expected = [len(draws) * weight / total for weight in weights.values()]
    assert stats.chisquare([counts[each] for each in weights], expected).pvalue > SURPRISE


def assert_shuffled(piles, cards):
    """Each card is as likely at each place."""
    names, copies = zip(*Counter(cards).items(), strict=True)
    places = Counter((place, card) for pile in piles for place, card in enumerate(pile))
    found = np.array([[places[place, name] for name in names] for place in range(len(cards))])
    expected = np.array(copies) * len(piles) / len(cards)
    misfit = ((found - expected) ** 2 / expected).sum() * (len(cards) - 1) / len(cards)
    assert stats.chi2.sf(misfit, (len(cards) - 1) * (len(names) - 1)) > SURPRISE


@seeded(60)
@given(any_switches)
def test_a_deal_follows_the_switches(switches):
    batch = GameBatch(20, rules=dataclasses.asdict(switches), seed=0)
    for position in (batch.game(row).position() for row in range(20)):
        assert every_card(position) == packs(switches)
        assert not any([position["cleared"], *position["builds"]])
        for who in position["players"]:
            assert (who["payoff_seen"], any(who["discards"])) == (1, False)
            assert len(who["hand"]) == 5 or (switches.bonus_kings and not position["stock"])
            assert 0 <= switches.payoff_size - len(who["payoff"]) <= len(who["bonus"])
            if switches.bonus_kings:
                assert KING not in map(rank, who["hand"] + who["payoff"][-1:])
        tops = [rank(who["payoff"][-1]) for who in position["players"]]
        assert len(tops) == switches.players and position["players"][position["to_move"]]["hand"]
        if switches.first_player == "high_card":
            assert tops.pop(position["to_move"]) > max(tops)


def test_only_a_tie_for_the_highest_top_means_a_new_deal():
    batch, ranks = GameBatch(1500, rules="players=3", seed=0), range(1, 14)
    deals = [batch.game(row).position()["players"] for row in range(len(batch))]
    tops = [sorted(rank(who["payoff"][-1]) for who in deal) for deal in deals]
    ways = Counter()
    for low, middle, high in itertools.product(ranks, repeat=3):
        if high > max(low, middle):
            ways[max(high, 7), low == middle] += 8 - (low == middle)
    assert_uniform([(max(high, 7), low == middle) for low, middle, high in tops], ways)


@pytest.mark.parametrize(
    "rules", ["standard", "skipbo,players=4", "players=3,jokers=1,bonus_kings=on"]
)
def test_numbered_cards_are_the_same_deal_with_the_suits_rubbed_off(rules):
    def rubbed(value):
        if isinstance(value, dict):
            return {key: rubbed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(rubbed, value))
        return rubbed_off(value) if isinstance(value, str) else value

    for seed in range(10):
        suited, numbered = (Game(f"{rules},numbered={flag}", seed) for flag in (False, True))
        assert numbered.position() == rubbed(suited.position()) != suited.position()


@pytest.mark.slow
def test_deals_are_uniform():
    batch = GameBatch(3000, rules={"first_player": "random"}, seed=1)
    deals = [batch.game(row).position() for row in range(len(batch))]
    weights = Counter(TWO_DECKS)
    for place in (0, 1, 27, -1):
        assert_uniform([deal["stock"][place] for deal in deals], weights)
    for seat in (0, 1):
        players = [deal["players"][seat] for deal in deals]
        assert_uniform([card for who in players for card in who["hand"]], weights)
        for place in (0, 10, -1):
            assert_uniform([who["payoff"][place] for who in players], weights)
    neighbours = [(rank(deal["stock"][0]), rank(deal["stock"][1])) for deal in deals]
    ranks = range(1, 14)
    assert_uniform(neighbours, {(a, b): 8 - (a == b) for a in ranks for b in ranks})


def test_deals_of_three_decks_with_jokers_are_uniform():
    rules = "skipbo,players=4,numbered=false"
    batch, weights = GameBatch(1500, rules=rules, seed=1), Counter(packs(switches_of(rules)))
    deals = [batch.game(row).position() for row in range(len(batch))]
    for place in (0, -1):
        assert_uniform([deal["stock"][place] for deal in deals], weights)
        players = [deal["players"][place] for deal in deals]
        assert_uniform([card for who in players for card in who["hand"]], weights)
        assert_uniform([who["payoff"][place] for who in players], weights)


# Bonus Kings use up the stock of this one before the last hand is full.
NO_CARD_TO_SPARE = "malice,players=6,decks=3,jokers=2,payoff_size=22"


@pytest.mark.parametrize(
    "rules",
    [*RULE_SETS, *WIDE_TABLES, NO_CARD_TO_SPARE, f"{NO_CARD_TO_SPARE},first_player=high_card"],
)
def test_every_player_is_as_likely_to_start(rules):
    batch = GameBatch(20_000, rules=rules, seed=2)
    assert_uniform(batch.to_move.tolist(), dict.fromkeys(range(batch.rules.players), 1))


def test_a_random_start_ignores_the_payoff_tops():
    batch = GameBatch(600, rules="malice", seed=2)
    deals = [batch.game(row).position() for row in range(len(batch))]
    tops = [[rank(who["payoff"][-1]) for who in deal["players"]] for deal in deals]
    starts = [deal["to_move"] for deal, (a, b) in zip(deals, tops, strict=True) if a > b]
    assert_uniform(starts, {0: 1, 1: 1})
    assert any(a == b for a, b in tops)


def test_at_once_shuffles_a_completed_stack_into_the_whole_stock():
    eleven = "AC 2C 3C 4C 5C 6C 7C 8C 9C TC JC"
    position = table(player("7H", "QD 9S"), player("8S"), [eleven], has_stock=False)
    buried = position["players"][1]["payoff"]
    position["stock"] = [buried.pop(buried.index(card)) for card in ("2H", "3H", "4H")]
    stocks = []
    for seed in range(1200):
        game = Game.from_position(position, seed=seed)
        game.step(encode_action("build", 12, 0))
        stocks.append(game.position()["stock"])
    assert_shuffled(stocks, [*eleven.split(), "QD", *position["stock"]])


def test_when_empty_shuffles_the_cleared_pile_to_draw_from():
    position = table(player("7H", "9S"), player("8S", "2H 3H 4H 5H"), has_stock=False)
    buried = position["players"][1]["payoff"]
    position["cleared"] = [buried.pop(buried.index(f"{letter}C")) for letter in "6789TJ"]
    orders = []
    for seed in range(800):
        game = Game.from_position(position, {"recycle": "when_empty"}, seed)
        game.step(encode_action("discard", 9, 0))
        after = game.position()
        orders.append(after["stock"] + after["players"][1]["hand"][-1:])
    assert_shuffled(orders, position["cleared"])


@seeded(40)
@given(any_switches)
def test_a_resample_is_legal_and_looks_the_same(switches):
    rules = dataclasses.asdict(switches)
    for steps in (0, 60, 400):
        game = game_after(steps, rules)
        before = game.position()
        for seat in range(switches.players):
            other = game.resample(seat, seed=steps)
            assert other.view(seat) == game.view(seat)
            assert (other.is_over, other.winner) == (game.is_over, game.winner)
            assert Game.from_position(other.position(), rules).position() == other.position()
        assert game.position() == before


@pytest.mark.parametrize("rules", [*RULE_SETS, *WIDE_TABLES])
def test_a_resample_depends_only_on_the_view_and_the_seed(rules):
    game = game_after(90, rules)
    for seat in (0, game.rules.players - 1):
        twin = game.resample(seat, seed=1)
        assert twin.position() != game.position()
        first, second = game.resample(seat, seed=2), twin.resample(seat, seed=2)
        assert first.episode() == second.episode()
        while not first.is_over and len(first.episode().actions) < 150:
            action = first.legal_actions()[0]
            first.step(action)
            second.step(action)
        assert first.position() == second.position()
    assert game.resample(0).position() != game.resample(0).position()


@pytest.mark.parametrize("rules", [*RULE_SETS, WIDE_TABLES[1], "skipbo,players=4,payoff_size=9"])
def test_resamples_are_uniform(rules):
    game, switches = game_after(40, rules), switches_of(rules)
    seat = switches.players - 2
    seen = game.view(seat)
    others = [other for other, who in enumerate(seen["players"]) if None in who["hand"]]
    assert len(others) >= min(switches.players - 1, 2)
    shown = [card for who in seen["players"] for card in who["payoff"] + who["hand"] + who["bonus"]]
    shown += [card for who in seen["players"] for pile in who["discards"] for card in pile]
    shown += [card for pile in (seen["cleared"], *seen["builds"]) for card in pile]
    hidden = Counter(packs(switches)) - Counter(shown)
    holdable = {c: n for c, n in hidden.items() if rank(c) != KING or not switches.bonus_kings}
    in_hands = sum(len(seen["players"][other]["hand"]) for other in others)
    chance_in_hand = in_hands / sum(holdable.values())
    elsewhere = {c: n * (1 - chance_in_hand * (c in holdable)) for c, n in hidden.items()}
    samples = [game.resample(seat, seed).position() for seed in range(1000)]
    for other in others:
        assert_uniform([c for each in samples for c in each["players"][other]["hand"]], holdable)
    for place in (0, -1):
        assert_uniform([each["stock"][place] for each in samples], elsewhere)
    for owner in range(switches.players):
        assert_uniform([each["players"][owner]["payoff"][0] for each in samples], elsewhere)
