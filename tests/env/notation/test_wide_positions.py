"""Positions at wide tables: what is read, and what is refused."""

import json
import re

import pytest
from hypothesis import given

from env.support import any_switches, game_after, player, seeded, table_for
from paths import FIXTURES
from spite_env import Game, InputError

SKIPBO, MALICE = "skipbo,players=3", "malice,players=3,jokers=1"


def numbered(last=None, **keywords):
    return table_for(
        SKIPBO, player("3 7", "5 10 W"), player("9", "6"), last or player("12", "1"), **keywords
    )


def suited(last=None, **keywords):
    return table_for(
        MALICE, player("7C", "5C", bonus="XX"), player("9H", "6C"), last or player("2D"), **keywords
    )


def with_stock(position, first):
    return position | {"stock": [*first, *position["stock"][1:]]}


def test_the_first_wide_position_opens():
    path = FIXTURES / "position-v1-wide.json"
    game = Game.from_position(path, SKIPBO)
    assert (game.to_move, game.legal_actions()) == (
        1,
        [37, 61, 72, 73, 74, 75, 92, 93, 94, 95, 104, 105, 106, 107],
    )
    assert game.position()["players"] == json.loads(path.read_text())["players"]
    with pytest.raises(InputError, match=f"pass rules='{SKIPBO}'"):
        Game.from_position(path)


@seeded(40)
@given(any_switches)
def test_a_position_comes_back_from_json(switches):
    for steps in 0, 70, 400:
        game = game_after(steps, vars(switches))
        again = Game.from_position(json.loads(json.dumps(game.position())), game.rules)
        assert again.position() == game.position()
        assert (again.winner, again.legal_actions()) == (game.winner, game.legal_actions())


def test_numbered_cards_may_be_integers():
    game = game_after(60, SKIPBO)
    written = json.loads(
        re.sub(r'"(\d+)"', r"\1", json.dumps(game.position())).replace('"W"', '" w"')
    )
    assert {type(card) for card in written["stock"]} == {int, str}
    assert Game.from_position(written, SKIPBO).position() == game.position()
    written["stock"] = [card if card == " w" else float(card) for card in written["stock"]]
    assert Game.from_position(written, SKIPBO).position() == game.position()


@pytest.mark.parametrize(
    ("rules", "top", "hand", "expected"),
    [
        ("skipbo", "7", "W 10 2 12 1", "1 2 10 12 W"),
        ("jokers=1", "7C", "XX KS 2C KC", "2C KC KS XX"),
    ],
)
def test_a_hand_comes_back_sorted_with_its_wilds_last(rules, top, hand, expected):
    game = Game.from_position(table_for(rules, player(top, hand), player(top)), rules)
    assert game.position()["players"][0]["hand"] == expected.split()


@pytest.mark.parametrize(
    ("position", "rules", "cause"),
    [
        (numbered(), "skipbo", "it has 3 players, but .* have 2"),
        (numbered(), "skipbo,players=4", "it has 3 players, but .* have 4"),
        (numbered() | {"players": numbered()["players"] * 3}, SKIPBO, "players"),
        (numbered() | {"to_move": 3}, SKIPBO, "to_move"),
        (numbered(), f"{SKIPBO},jokers=1", "W 15 times, but it has 18 of W"),
        (numbered(), f"{SKIPBO},numbered=false", "is not a card"),
        (with_stock(numbered(), []), SKIPBO, "12 times .* 11 of 1$"),
        (with_stock(numbered(), ["1", "W"]), SKIPBO, "19 of W"),
        *(
            (with_stock(numbered(), [card]), SKIPBO, "is not a numbered card")
            for card in (0, 13, "13", True, 1.5, None, "AC", "XX", [1])
        ),
        (numbered(player("", "1")), SKIPBO, "player_2 has an empty payoff pile"),
        (numbered(player("2", "1 2 3 4 5 6")), SKIPBO, "player_2 has 6 cards in hand"),
        (numbered(player("2", bonus="W")), SKIPBO, "player_2 has a bonus pile"),
        (numbered(builds=["1 W 4"]), SKIPBO, "out of order"),
        (suited(), "malice,players=3", "2 of XX"),
        (suited(), f"{MALICE},decks=3", "exactly 3 times and XX 3 times"),
        (with_stock(suited(), [1]), MALICE, "is not a card"),
        (with_stock(suited(), ["W"]), MALICE, "is not a card"),
        (suited(builds=["XX"]), MALICE, "opened by a King"),
        (suited(player("2D", "XX")), MALICE, "player_2 has a King or joker in the hand"),
        (suited(player("XX")), MALICE, "player_2 has a King or joker among the seen"),
    ],
)
def test_a_bad_position_is_refused_with_its_cause(position, rules, cause):
    with pytest.raises(InputError, match=cause):
        Game.from_position(position, rules)
