import pytest

from agents.planning.positions import table
from spite_agents.analysis.judge import Judge
from spite_agents.analysis.kinds import NAMES, NO_KIND
from spite_agents.loading import load_players
from spite_env import encode_action

PAYOFF = 0


def build(source, stack):
    return encode_action("build", source, stack)


def discard(rank, pile=0):
    return encode_action("discard", rank, pile)


def kind_of(played, better, *, own="9C", other="JC", rules="standard"):
    """The stacks need a 3, a 6, and two Aces."""
    mover = {"payoff": f"QH {own}", "hand": "AS 3H 6H TH", "discards": ["KD"]}
    builds = ["AC 2C", "AD 2D 3D 4D 5D"]
    game = table(rules, builds=builds, own=mover, other={"payoff": f"QS {other}", "hand": "8S"})
    assert {played, better} <= set(game.legal_actions())
    (player,), rules = load_players(["champion"], rules)
    kind = Judge(player, rules).kind_of(game, played, better)
    return None if kind == NO_KIND else NAMES[kind]


@pytest.mark.parametrize(
    ("played", "better", "cards", "kind"),
    [
        (discard(10), build(3, 0), {}, "stopped_early"),
        (build(3, 0), discard(10), {}, "played_on"),
        (discard(10), discard(6), {}, "wrong_discard"),
        (discard(10, 0), discard(10, 1), {}, "wrong_discard"),
        (build(3, 0), build(6, 1), {}, "wrong_play"),
        (build(14, 0), build(3, 0), {}, "wasted_king"),
        (build(14, 0), build(14, 1), {}, "wrong_play"),
        (discard(10), build(PAYOFF, 0), {"own": "3S"}, "missed_payoff"),
        (build(3, 0), build(PAYOFF, 0), {"own": "3S"}, "missed_payoff"),
        (build(6, 1), build(PAYOFF, 0), {"own": "3S"}, "wrong_play"),
        (build(3, 0), discard(10), {"other": "4S"}, "left_stack_ready"),
        (discard(10), build(6, 1), {"other": "6S"}, "left_stack_ready"),
        (discard(10), build(3, 0), {"other": "6S"}, "stopped_early"),
        (discard(10, 1), discard(10, 2), {}, None),  # Both piles are empty.
        (build(1, 2), build(1, 3), {}, None),
    ],
)
def test_the_two_moves_decide_the_kind(played, better, cards, kind):
    assert kind_of(played, better, **cards) == kind


def test_a_malice_play_that_was_passed_up_is_its_own_kind():
    rules = "standard,malice_plays=true"
    with pytest.warns(match="was trained on"):
        kind = kind_of(discard(6), encode_action("malice", 10), other="JH", rules=rules)
    assert kind == "missed_malice"
