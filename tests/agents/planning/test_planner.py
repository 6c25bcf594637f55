"""The planner does what the game's guides advise."""

import pytest

from agents.planning.positions import play_turn, table
from spite_agents import load_agent
from spite_env import decode_action, encode_action

FAR_OFF = {"payoff": "5D QH", "hand": "2D"}


@pytest.fixture
def planner():
    return load_agent("planner")


def own(game):
    return game.position()["players"][0]


@pytest.mark.parametrize("name", ["planner", "champion", "search"])
def test_a_winning_run_is_found_through_buried_cards_and_a_king(name):
    mine = {"payoff": "6C", "hand": "AD KS 9H", "discards": ["4H 3H 2H"]}
    game = table(own=mine, other=FAR_OFF)
    play_turn(load_agent(name), game)
    assert game.winner == 0


def test_a_king_is_kept_when_a_plain_card_will_do(planner):
    game = table(builds=["AC 2C"], own={"payoff": "JD 4C", "hand": "3D KS 9H 9S"}, other=FAR_OFF)
    play_turn(planner, game)
    assert own(game)["payoff"] == ["JD"]
    assert "KS" in own(game)["hand"]


def test_the_hand_is_emptied_for_a_fresh_one(planner):
    game = table(own={"payoff": "JD 9C", "hand": "AD 2S"}, other=FAR_OFF)
    for _ in range(2):
        game.step(planner.act(game))
    assert (game.to_move, len(own(game)["hand"])) == (0, 5)


@pytest.mark.parametrize(("target", "is_built"), [("4H", False), ("QH", True)])
def test_spite_holds_back_the_card_that_opens_the_opponents_run(planner, target, is_built):
    mine = {"payoff": "JD 9C", "hand": "3D 3S 7H 7S"}
    stacks = ["AC 2C", *(["AD 2D 3C 4C"] if is_built else [])]
    game = table(builds=stacks, own=mine, other={"payoff": f"5D {target}", "hand": "2H"})
    assert (encode_action("build", 3, 0) in play_turn(planner, game)) == is_built


def test_spite_gives_way_to_the_payoff_card(planner):
    mine = {"payoff": "JD 4C", "hand": "3D 7H 7S"}
    game = table(builds=["AC 2C"], own=mine, other={"payoff": "5D 5H", "hand": "2H"})
    play_turn(planner, game)
    assert own(game)["payoff"] == ["JD"]


@pytest.mark.parametrize(("card", "is_played"), [("9H", True), ("8H", True), ("7H", False)])
def test_malice_is_played_only_where_it_hurts(planner, card, is_played):
    mine = {"payoff": "JD QC", "hand": f"{card} 4S 4D"}
    game = table("malice", own=mine, other={"payoff": "5D 8H", "hand": "2H"})
    kinds = [decode_action(action).kind for action in play_turn(planner, game)]
    assert ("malice" in kinds) == is_played


@pytest.mark.parametrize(("card", "pile"), [("9H", 2), ("5H", 1)])
def test_discards_go_on_the_same_rank_or_the_next_above(planner, card, pile):
    mine = {"payoff": "JD 2C", "hand": card, "discards": ["3C", "6C", "9C", "QC"]}
    assert decode_action(planner.act(table(own=mine, other=FAR_OFF))).target == pile
