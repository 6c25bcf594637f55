"""What the tests of the environment share."""

import dataclasses
import os
import random
import subprocess
import sys

import gymnasium as gym
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from env.engine.plain_rules import PRESETS, TWO_DECKS, Switches
from spite_env import Game
from spite_env.play.compiled import Greedy

ID = "SpiteMalice-v0"
RULE_SETS = list(PRESETS)
SLOT_ENCODINGS = ["relative", "moves"]

any_switches = st.builds(
    Switches,
    payoff_size=st.integers(1, 26),
    build_stacks=st.integers(1, 4),
    first_player=st.sampled_from(["high_card", "random"]),
    recycle=st.sampled_from(["at_once", "when_empty"]),
    stalemate=st.sampled_from(["draw", "fewer_cards"]),
    **{field.name: st.booleans() for field in dataclasses.fields(Switches) if field.type is bool},
)

greedy = Greedy(seed=0).act


def seeded(examples):
    """Settings under which Hypothesis tries the same examples on every run."""
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def make(**options):
    return gym.make(ID, **options).unwrapped


def lively_action(game, rng):
    """Mostly a play, so that stacks complete and games end, but any legal action may come."""
    legal = game.legal_actions()
    plays = [action for action in legal if not 72 <= action < 124]
    return rng.choice(plays if plays and rng.random() < 0.85 else legal)


def game_after(steps, rules="standard", seed=0):
    game, rng = Game(rules, seed), random.Random(seed)
    for _ in range(steps):
        if not game.is_over:
            game.step(lively_action(game, rng))
    return game


def first_legal(_observation, mask):
    return int(mask.argmax())


def random_actions(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(axis=1)


def player(payoff, hand="", discards=(), bonus=""):
    piles = [pile.split() for pile in discards] + [[] for _ in range(4 - len(discards))]
    return {
        "payoff": payoff.split(),
        "hand": hand.split(),
        "discards": piles,
        "bonus": bonus.split(),
    }


def table(first, second, builds=(), *, has_stock=True):
    """A position with player 0 to move. The other cards are the stock, or beneath 1's payoff."""
    stacks = [stack.split() for stack in builds] + [[] for _ in range(4 - len(builds))]
    rest = list(TWO_DECKS)
    for who in first, second:
        for pile in who["payoff"], who["hand"], who["bonus"], *who["discards"]:
            for card in pile:
                rest.remove(card)
    for card in (card for stack in stacks for card in stack):
        rest.remove(card)
    if not has_stock:
        second, rest = {**second, "payoff": rest + second["payoff"]}, []
    return {
        "to_move": 0,
        "stock": rest,
        "cleared": [],
        "builds": stacks,
        "players": [first, second],
    }


WIN, DISCARD_NINE, ILLEGAL = 0, 104, 141
# Player 0 wins with WIN. After DISCARD_NINE, a greedy player 1 wins instead.
ABOUT_TO_WIN = table(player("AH", "9C 9D"), player("AS", "5C"))
# After DISCARD_NINE, player 1 has no action.
ABOUT_TO_DRAW = table(player("7H", "9C"), player("8S"), has_stock=False)


def assert_same(left, right):
    """Equal in type, keys and every value, however they are nested."""
    if isinstance(left, dict):
        assert left.keys() == right.keys()
        for key in left:
            assert_same(left[key], right[key])
    elif isinstance(left, tuple | list) or getattr(left, "dtype", None) == np.dtype(object):
        for pair in zip(left, right, strict=True):
            assert_same(*pair)
    else:
        assert np.asarray(left).dtype == np.asarray(right).dtype
        assert np.array_equal(left, right)


def start_python(code, **variables):
    environment = {**os.environ, **variables}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env={name: str(value) for name, value in environment.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output
