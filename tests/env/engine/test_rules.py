"""The engine against the worked positions, and against the plain statement of the rules."""

import dataclasses
import json
import random
from collections import Counter
from pathlib import Path

import pytest

from env.engine.plain_rules import JOKER, KING, PRESETS, PlainGame, every_card, packs, rank
from env.support import (
    RULE_SETS,
    WIDE_TABLES,
    greedy,
    lively_action,
    player,
    random_switches,
    table,
)
from spite_env import NUM_ACTIONS, Game, InputError, Rules, decode_action, encode_action

SCENARIOS = json.loads(Path(__file__).with_name("scenarios.json").read_text())


def follow(position, path):
    for key in path.removeprefix("len:").split("."):
        position = position[int(key) if key.isdigit() else key]
    return len(position) if path.startswith("len:") else position


def shuffle_like(stock):
    """The shuffle that leaves the engine's stock once the draws are made, Kings drawn first."""

    def shuffle(cards):
        drawn = (Counter(cards) - Counter(stock)).elements()
        shuffled = stock + sorted(drawn, key=lambda card: rank(card) == KING)
        assert sorted(shuffled) == sorted(cards)
        return shuffled

    return shuffle


def compare(game, switches, choose, steps):
    """Tells which of the rarer things happened."""
    plain, cards, events = PlainGame(game.position(), switches), packs(switches), set()
    for _ in range(steps):
        legal = plain.legal_actions()
        assert game.legal_actions() == legal
        assert (game.is_over, game.winner) == (not legal, plain.winner)
        if not legal:
            result = "draw" if game.winner is None else "win"
            return events | {f"{result} by {switches.stalemate}" if plain.me["payoff"] else "win"}
        assert greedy(game) == plain.greedy()
        action = choose(game)
        kind, source, _ = decode_action(action)
        events.add("joker" if plain.cards_at(source)[0] == JOKER else kind)
        due = plain.next_seat if kind == "discard" else game.to_move
        game.step(action)
        position = game.position()
        plain.step(action, shuffle_like(position["stock"]))
        assert position == plain.position
        assert every_card(position) == cards
        if game.to_move != due:
            events.add(f"pass after {kind}")
    return events


@pytest.mark.parametrize("case", SCENARIOS, ids=lambda case: case["name"])
def test_worked_position(case):
    game = Game.from_position(case["position"], case["rules"], seed=0)
    assert game.legal_actions() == case["legal"]
    assert greedy(game) == case["greedy"]
    for action in case["actions"]:
        game.step(action)
    found = {"to_move": game.to_move, "is_over": game.is_over, "winner": game.winner}
    found["legal"] = game.legal_actions()
    found["paths"] = {path: follow(game.position(), path) for path in case["expect"]["paths"]}
    assert {key: found[key] for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize("rules", PRESETS)
def test_presets_are_as_stated(rules):
    assert dataclasses.asdict(Rules.parse(rules)) == dataclasses.asdict(PRESETS[rules])


@pytest.mark.slow
@pytest.mark.parametrize("rules", PRESETS)
def test_greedy_games_follow_the_plain_rules(rules):
    for seed in range(8):
        compare(Game(rules, seed), PRESETS[rules], greedy, steps=600)


@pytest.mark.slow
def test_any_switches_follow_the_plain_rules():
    rng, at_two, at_more = random.Random(0), Counter(), Counter()
    for _ in range(140):
        switches = random_switches(rng)
        game = Game(dataclasses.asdict(switches), rng.getrandbits(64))
        events = compare(game, switches, lambda game: lively_action(game, rng), steps=300)
        (at_two if switches.players == 2 else at_more).update(events)
    usual = ["win", "malice", "joker", "pass after discard", "draw by draw", "win by fewer_cards"]
    rarer = ["pass after build", "draw by pass", "draw by fewer_cards"]
    assert at_two >= Counter(usual) and at_more >= Counter(2 * (usual + rarer))


@pytest.mark.parametrize("rules", [*RULE_SETS, *WIDE_TABLES[:2]])
def test_step_takes_exactly_the_legal_actions(rules):
    game, rng = Game(rules, 3), random.Random(3)
    for step in range(150):
        if step % 10 == 0:
            before = game.position()
            for action in set(range(NUM_ACTIONS)) - set(game.legal_actions()):
                with pytest.raises(InputError, match=f"action {action} is illegal: "):
                    game.step(action)
            assert game.position() == before
        for action in game.legal_actions():
            game.copy().step(action)
        game.step(lively_action(game, rng))


@pytest.mark.parametrize("recycle", ["at_once", "when_empty"])
@pytest.mark.parametrize(("payoff", "pile", "hand_size"), [("7H", "QD", 5), ("QD", "7H", 0)])
def test_a_hand_that_was_empty_draws_after_a_stack_completes_unless_it_wins(
    recycle, payoff, pile, hand_size
):
    eleven = "AC 2C 3C 4C 5C 6C 7C 8C 9C TC JC"
    position = table(player(payoff, "", [pile]), player("8S"), [eleven], has_stock=False)
    game = Game.from_position(position, {"recycle": recycle}, seed=0)
    (action,) = game.legal_actions()
    game.step(action)
    assert len(game.position()["players"][0]["hand"]) == hand_size


def test_the_action_table():
    numbers = {("build", 0, 0): 0, ("build", 17, 3): 71, ("discard", 1, 0): 72}
    numbers |= {("discard", 13, 3): 123, ("malice", 0, None): 124, ("malice", 17, None): 141}
    assert {parts: encode_action(*parts) for parts in numbers} == numbers
    assert [encode_action(*decode_action(n)) for n in range(NUM_ACTIONS)] == list(range(142))
