"""The enumerator against a plain walk of the game."""

from dataclasses import replace

import numpy as np
import pytest

from agents.planning.positions import positions_of_a_game, table
from spite_agents import load_agent
from spite_agents.planning.tree import MAX_NODES, NO_ACTION, TREE, grow, write_line
from spite_env import InputError, decode_action
from spite_env.encodings.runs import gap_to
from spite_env.engine import USUAL_GAME
from spite_env.play.game import copy_of_row
from spite_env.play.turns import MAX_LINE


def lines_of_the_tree(game, max_nodes, spares_kings=False):
    tree, line = np.zeros(1, TREE[USUAL_GAME])[0], np.zeros(MAX_LINE, np.int64)
    grow(tree, copy_of_row(game).records[0]["game"], max_nodes, spares_kings)
    return [
        line[: write_line(tree, node, NO_ACTION, line)].tolist() for node in range(tree["size"])
    ]


def after(game, line):
    """What the line leaves, up to the order of the stacks, and whether it revealed a card."""
    game, seat, has_revealed = game.copy(), game.to_move, False
    spent = []
    for action in line:
        assert not has_revealed
        player = game.position()["players"][seat]
        source = decode_action(action).source
        from_hand = 1 <= source <= 13 and not (source == 13 and game.rules.bonus_kings)
        has_revealed = source == 0 and player["payoff_seen"] == 1
        has_revealed |= from_hand and len(player["hand"]) == 1
        spent.append(source)
        game.step(action)
    position = game.position()
    heights = sorted(map(len, position["builds"]))
    other = position["players"][1 - seat]["payoff"]
    return (tuple(sorted(spent)), tuple(heights), len(other), other[-1]), has_revealed, game


def plain_walk(game):
    seen, open_lines = set(), [[]]
    while open_lines:
        line = open_lines.pop()
        summary, has_revealed, here = after(game, line)
        if summary in seen:
            continue
        seen.add(summary)
        plays = [a for a in here.legal_actions() if decode_action(a).kind != "discard"]
        if any(action < 4 for action in plays):
            plays = [a for a in plays if a < 4 or decode_action(a).kind == "malice"]
        open_lines += [] if has_revealed else [[*line, action] for action in plays]
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_the_tree_holds_every_distinct_way_to_play(rules):
    compared = 0
    for game in positions_of_a_game(rules, seed=4, every=3):
        lines = lines_of_the_tree(game, MAX_NODES)
        if len(lines) < 60:
            assert {after(game, line)[0] for line in lines} == plain_walk(game), game.render()
            compared += len(lines)
    assert compared > 200


def test_the_cap_holds():
    sizes = [len(lines_of_the_tree(game, 10)) for game in positions_of_a_game("malice", seed=4)]
    assert max(sizes) == 10


def test_the_gap_is_the_shortest_way_round_the_ring():
    for wanted in range(1, 1 << 12, 7):
        heights = [height for height in range(12) if wanted >> height & 1]
        for rank in range(1, 13):
            assert gap_to(wanted, rank) == min((rank - 1 - height) % 12 for height in heights)


def test_a_king_is_spared_only_where_a_card_in_the_hand_would_do():
    own = {"payoff": "9H", "hand": "KC 2D 7S", "discards": ["4C"]}
    game = table(builds=["AC", "AD 2C 3C"], own=own, other={"payoff": "9S", "hand": "7C"})
    openings = [
        {decode_action(line[0])[1:] for line in lines_of_the_tree(game, 512, spares) if line}
        for spares in (False, True)
    ]
    assert openings[0] - openings[1] == {(13, 0)} and (13, 1) in openings[1]


@pytest.mark.slow
def test_a_model_is_cut_as_it_says_and_a_later_cut_is_refused():
    model = load_agent("champion-v2", "malice").model
    first, second, third = (
        replace(model, architecture=model.architecture | {"cut": n}) for n in (1, 2, 3)
    )
    cuts = [load_agent(each).planner(model.rules)[2:4] for each in (model, first, second)]
    assert cuts == [(512, False), (512, False), (4096, True)]
    with pytest.raises(InputError, match="cut of the tree"):
        load_agent(third)
