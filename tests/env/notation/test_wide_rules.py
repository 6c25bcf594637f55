"""The switches of wide tables: what is read and written, and which tables are refused."""

import itertools
import re

import pytest

from env.engine.plain_rules import Switches, largest_payoff_size
from spite_env import Game, InputError, Rules

WIDER = {"players": 3, "decks": 3, "jokers": 1, "numbered": True}


def test_every_table_takes_the_largest_payoff_size_that_fits_and_names_it():
    refusals = 0
    for players, decks, jokers in itertools.product(range(2, 7), (2, 3), range(3)):
        table = {"players": players, "decks": decks, "jokers": jokers}
        most = largest_payoff_size(Switches(**table))
        dealt = Game(table | {"payoff_size": most}, seed=0).position()["players"]
        assert [(len(who["payoff"]), len(who["hand"])) for who in dealt] == [(most, 5)] * players
        if most < 30:
            refusals += 1
            with pytest.raises(InputError, match=f"largest payoff_size that fits is {most}:"):
                Rules(**table, payoff_size=most + 1)
    assert refusals == 16


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("skipbo,players=5", "add payoff_size=20"),
        ("skipbo,players=6", "add payoff_size=20"),
        ("skipbo,malice_plays=true", "Malice needs suits"),
        ("malice,numbered=true", "Malice needs suits"),
        ("players=1", "players .*from 2 to 6"),
        ("players=7,payoff_size=1", "players .*from 2 to 6"),
        ("decks=1", "decks .*from 2 to 3"),
        ("decks=4", "decks .*from 2 to 3"),
        ("jokers=-1", "jokers .*from 0 to 2"),
        ("jokers=3", "jokers .*from 0 to 2"),
        ("numbered=2", "true or false"),
        ("skip-bo", "did you mean 'skipbo'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(rules, cause):
    with pytest.raises(InputError, match=cause):
        Game(rules)


def test_each_piece_of_advice_gives_a_table_that_can_be_dealt():
    tried = 0
    for base, players, decks in itertools.product(("standard", "skipbo"), range(2, 7), (2, 3)):
        table = {"base": base, "players": players, "decks": decks}
        try:
            Rules.parse(table)
        except InputError as error:
            for switch, value in re.findall(r"(\w+)=(\d+)", str(error)):
                assert Rules.parse(table | {switch: value}).players == players
                tried += 1
    assert tried > 8


@pytest.mark.parametrize("switch", WIDER)
def test_a_file_names_the_wider_switches_only_if_one_is_in_use(switch):
    assert not Rules(stalemate="pass", payoff_size=30).to_dict().keys() & WIDER.keys()
    rules = Rules(**{switch: WIDER[switch]})
    assert rules.to_dict().keys() >= WIDER.keys()
    assert Rules.parse(rules.to_dict()) == rules
