"""What the champion's network reads."""

import pytest

from agents.planning.positions import positions_of_a_game, table
from spite_agents import load_agent
from spite_agents.planning.tree import NO_ACTION, ROOT


def line_of(plans, ending):
    line, node = [int(ending["discard"])], ending["node"]
    while node != ROOT:
        line, node = [int(plans["tree"]["actions"][node]), *line], plans["tree"]["parents"][node]
    return line


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_rewriting_only_what_changed_gives_the_values_of_a_fresh_start(rules):
    champion, compared = load_agent("champion", rules), 0
    for game in positions_of_a_game(rules, seed=3, every=3):
        champion.act(game)
        plans = champion.planner(champion.rules).plans.copy()[0]
        endings = plans["endings"][: plans["size"]]
        for ending in endings[endings["discard"] != NO_ACTION][::7]:
            *plays, discard = line_of(plans, ending)
            there = game.copy()
            for play in plays:
                there.step(play)
            assert champion.first_opinion(there).scores[discard] == pytest.approx(ending["value"])
            compared += bool(plays)
    assert compared > 50


def test_it_counts_the_cards_that_are_gone():
    """It lacks a 3 for its payoff card. The 3s are unseen, or buried deep in the other's pile."""

    def value(buried):
        own = {"payoff": "9C 9D 4H", "hand": "9H 9S TC TD JC", "discards": ["QC", "QD", "JD", "8C"]}
        pile = f"{buried} JH 7C TH 6C"
        other = {"payoff": "8D 8H QH", "hand": "5C 5D 5H 7D", "discards": [pile, "7H", "8S", "TS"]}
        return load_agent("champion").explain(table(builds=["AC 2C"], own=own, other=other)).value

    threes, sixes = (" ".join(rank + suit for suit in "DHSDHS") for rank in "36")
    assert value(threes) < value(sixes) - 0.05
