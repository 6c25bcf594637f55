"""Two games that look alike to a player must give that player the very same output."""

import dataclasses
import json
from pathlib import Path

import pytest

from spite_agents import load_agent
from spite_env import Episode, Game

SEED = 9_007_199_254_740_123


@pytest.fixture(scope="module")
def twins():
    """Three turns. The games differ in all that player 0 has not seen by then."""
    game, planner, turns = Game("malice", SEED), load_agent("planner"), 0
    start = game.position()
    while turns < 3:
        seat = game.to_move
        game.step(planner.act(game))
        turns += game.to_move != seat
    end, episode = game.position(), dataclasses.replace(game.episode(), position=start)
    other = json.loads(json.dumps(start))
    left = len(end["stock"])
    other["stock"][:left] = other["stock"][:left][::-1]
    for player in other["players"]:
        player["payoff"][:5] = player["payoff"][:5][::-1]
    hand, held = other["players"][1]["hand"], end["players"][1]["hand"]
    place = next(place for place, card in enumerate(hand) if card in held)
    deep = next(i for i, card in enumerate(other["stock"]) if card[0] not in f"AK{hand[place][0]}")
    hand[place], other["stock"][deep] = other["stock"][deep], hand[place]
    return episode, dataclasses.replace(episode, position=other)


def output_of(spite, episode, flags):
    episode.save("game.json")
    out = spite("replay", "game.json", *flags.split()).out.encode()
    return out + (Path("made").read_bytes() if "made" in flags else b"")


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "--agent champion",
        "--agent champion --json",
        "--agent champion --html made",
        "--step 0",
        "--step 6",
        "--last 1 --gif made",
    ],
)
def test_hidden_cards_and_the_seed_leave_no_trace(spite, twins, flags):
    first, second = (output_of(spite, each, f"{flags} --player 0") for each in twins)
    assert first == second and str(SEED).encode() not in first
    assert output_of(spite, twins[0], flags) != output_of(spite, twins[1], flags)


def test_the_records_keep_their_keys_but_cannot_deal_the_game_again(spite, twins):
    whole, own = (json.loads(output_of(spite, twins[0], f"--json {p}")) for p in ("", "--player 1"))
    assert own.keys() == {*whole, "player"} and own["moves"][0].keys() == whole["moves"][0].keys()
    Path("part.json").write_text(json.dumps(own["episode"]))
    with pytest.raises(ValueError, match="seed"):
        Episode.load("part.json")


def test_a_position_is_refused_since_it_holds_every_card(spite, twins):
    twins[0].save("game.json")
    words = "replay", "game.json", "--step", 1, "--player", 0, "--position", "p.json"
    assert "writes every card" in spite(*words, status=2).err and not Path("p.json").exists()
