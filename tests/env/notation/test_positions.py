"""Positions and rules: what is read, and what is refused."""

import copy
import json

import pytest

import spite_env
from env.support import game_after, player, table
from paths import FIXTURES
from spite_env import Game, InputError, Rules

FIXTURE = FIXTURES / "position-v1.json"
PLAIN = table(player("3C 7C", "5C TH"), player("9H", "6C"))


def with_player(*arguments, **keywords):
    return table(player(*arguments, **keywords), player("9H", "6C"))


def with_stacks(*stacks):
    return table(player("7C", "5C"), player("9H", "6C"), stacks)


def seen(position, cards):
    position = copy.deepcopy(position)
    position["players"][0]["payoff_seen"] = cards
    return position


def test_the_first_format_opens():
    game = Game.from_position(FIXTURE, "malice")
    assert game.legal_actions() == [15, 63, 80, 81, 82, 83, 100, 101, 102, 103]
    assert game.view(0)["players"][1]["payoff"][-5:] == [None, "9S", "TS", "JS", "TS"]
    env = spite_env.env(rules="malice")
    env.reset(options={"position": str(FIXTURE)})
    assert env.game.position() == game.position()
    with pytest.raises(InputError, match=r"position-v1\.json: .*pass rules='malice'"):
        Game.from_position(FIXTURE)


@pytest.mark.parametrize("rules", ["standard", "malice"])
@pytest.mark.parametrize("steps", [0, 70, 2000])
def test_a_position_comes_back_from_json(rules, steps):
    game = game_after(steps, rules)
    again = Game.from_position(json.loads(json.dumps(game.position())), rules)
    assert again.position() == game.position()
    assert (again.winner, again.legal_actions()) == (game.winner, game.legal_actions())


def test_a_position_with_no_action_loads_as_a_draw():
    game = Game.from_position(table(player("7C"), player("9H", "AC"), has_stock=False))
    assert (game.is_over, game.winner, game.to_move) == (True, None, 0)


@pytest.mark.parametrize("ten", ["TH", "th", "10h", "10♥", "10♥️", " T♡ "])
def test_cards_as_people_write_them(ten):
    position = copy.deepcopy(PLAIN)
    position["players"][0]["hand"] = [ten, "5c"]
    assert Game.from_position(position).position() == Game.from_position(PLAIN).position()


@pytest.mark.parametrize(
    ("position", "rules", "cause"),
    [
        ({**PLAIN, "stock": PLAIN["stock"][1:]}, "standard", "1 of 2C"),
        ({**PLAIN, "stock": [*PLAIN["stock"], "2C"]}, "standard", "3 of 2C"),
        ({**PLAIN, "stock": ["1X"]}, "standard", "in stock.0, '1X' is not a card"),
        ({**PLAIN, "to_move": 2}, "standard", "to_move"),
        ({**PLAIN, "builds": [[]]}, "standard", "builds should have at least 4"),
        ({**PLAIN, "cleard": []}, "standard", "did you mean 'cleared'"),
        ({**PLAIN, "version": 2}, "standard", "upgrade"),
        ({**PLAIN, "stock": [], "cleared": PLAIN["stock"]}, "standard", "cleared cards"),
        (Game(seed=0).view(0), "standard", "None is not a card"),
        (with_stacks("AC 3C"), "standard", "out of order"),
        (with_stacks("AD 2D 3D 4D 5D 6D 7D 8D 9D TD JD QD"), "standard", "complete"),
        (with_stacks("", "AC"), "standard,build_stacks=1", "not in use"),
        (with_stacks("KC"), "malice", "opened by a King"),
        (with_player("7C", "2C 3C 4C 5C 6D 7D"), "standard", "6 cards in hand"),
        (with_player("7C"), "standard", "empty hand"),
        (table(player("7C", "5C"), player("", "6C")), "standard", "empty payoff pile"),
        (with_player("7C", "5C", bonus="KC"), "standard", "bonus_kings is off"),
        (with_player("7C", "5C", bonus="QC"), "malice", "other than a King"),
        (with_player("7C", "KC"), "malice", "King in the hand"),
        (with_player("7C", "5C", ["KC 2C"]), "malice", "King in a discard pile"),
        (seen(with_player("KC 7C", "5C"), 2), "malice", "King among the seen"),
        (seen(PLAIN, 3), "standard", "payoff_seen"),
        (seen(PLAIN, 0), "standard", "payoff_seen"),
    ],
)
def test_a_bad_position_is_refused_with_its_cause(position, rules, cause):
    with pytest.raises(InputError, match=cause):
        Game.from_position(position, rules)


@pytest.mark.parametrize(
    "rules",
    [
        "malice,payoff_size=10,king_as_ace=true",
        " Malice, payoff_size = 010, king_as_ace=Yes,",
        {"base": "malice", "payoff_size": 10, "king_as_ace": True},
        {"base": "MALICE", "payoff_size": 10.0, "king_as_ace": "true"},
    ],
)
def test_rules_as_people_write_them(rules):
    parsed = Rules.parse(rules)
    assert (parsed.payoff_size, parsed.king_as_ace, parsed.malice_plays) == (10, True, True)
    assert str(parsed) == "malice,payoff_size=10,king_as_ace=true"
    assert Game(rules, 0).rules == parsed


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("malise", "did you mean 'malice'"),
        ({"payof_size": 3}, "did you mean 'payoff_size'"),
        ({"payoff_size": 0}, "from 1 to 30"),
        ({"payoff_size": 31}, "from 1 to 30"),
        ({"payoff_size": True}, "from 1 to 30"),
        ({"build_stacks": 5}, "from 1 to 4"),
        ({"recycle": "never"}, "'at_once', 'when_empty'"),
        ({"forced_aces": 2}, "true or false"),
        ("malice,payoff_size=3,payoff_size=4", "twice"),
        (None, "must be a preset"),
    ],
)
def test_bad_rules_are_refused_with_their_cause(rules, cause):
    with pytest.raises(InputError, match=cause):
        Game(rules)
