"""What the tests of the environment share."""

import dataclasses
import os
import random
import subprocess
import sys
from collections import Counter

import gymnasium as gym
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from env.engine.plain_rules import KING, Switches, every_card, largest_payoff_size, packs, rank
from spite_env import Game, Rules
from spite_env.play.compiled import Greedy

ID = "SpiteMalice-v0"
RULE_SETS = ["standard", "malice"]
# One for each number of seats. The last two have barely enough cards.
WIDE_TABLES = [
    "skipbo",
    "malice,players=3,decks=3,jokers=1,payoff_size=12",
    "skipbo,players=4,bonus_kings=true,discard_all=true",
    "malice,players=5,jokers=2,payoff_size=14,stalemate=fewer_cards",
    "standard,players=6,payoff_size=12,stalemate=pass",
]
SLOT_ENCODINGS = ["relative", "moves"]


def random_switches(rng):
    """A third are for the usual table, which has code of its own. Many others are tight."""
    flags = "king_as_ace", "bonus_kings", "forced_aces", "discard_all", "malice_plays"
    switches = Switches(
        build_stacks=rng.randint(1, 4),
        first_player=rng.choice(["high_card", "random"]),
        recycle=rng.choice(["at_once", "when_empty"]),
        stalemate=rng.choice(["draw", "fewer_cards", "pass"]),
        **{flag: rng.random() < 0.5 for flag in flags},
    )
    if rng.random() < 2 / 3:
        switches.players = rng.randint(2, 6)
        switches.decks, switches.jokers = rng.randint(2, 3), rng.randint(0, 2)
        switches.numbered = not switches.malice_plays and rng.random() < 0.6
    most = largest_payoff_size(switches)
    switches.payoff_size = rng.randint(most - 2 if rng.random() < 0.4 else 1, most)
    return switches


def switches_of(rules):
    return Switches(**dataclasses.asdict(Rules.parse(rules)))


any_switches = st.randoms(use_true_random=True).map(random_switches)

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


def with_hidden_cards_moved(game, seat, seed):
    """A position that looks the same to the seat, made without the engine's `resample`."""
    position, places, rng = game.position(), [], random.Random(seed)
    for owner, who in enumerate(position["players"]):
        places += [(who["hand"], n, True) for n in range(len(who["hand"])) if owner != seat]
        places += [
            (who["payoff"], n, False) for n in range(len(who["payoff"]) - who["payoff_seen"])
        ]
    places += [(position["stock"], n, False) for n in range(len(position["stock"]))]
    cards = [pile[n] for pile, n, _ in places]
    rng.shuffle(cards)
    for pile, n, is_hand in sorted(places, key=lambda place: not place[2]):
        bars_kings = is_hand and game.rules.bonus_kings
        pile[n] = next(card for card in cards if not (bars_kings and rank(card) == KING))
        cards.remove(pile[n])
    return position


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
    return table_for("standard", first, second, builds=builds, has_stock=has_stock)


def table_for(rules, *players, builds=(), has_stock=True):
    """The same at any table. Without a stock, the last player has the other cards."""
    stacks = [stack.split() for stack in builds] + [[] for _ in range(4 - len(builds))]
    position = {"to_move": 0, "stock": [], "cleared": [], "builds": stacks, "players": [*players]}
    cards, laid = Counter(packs(switches_of(rules))), Counter(every_card(position))
    assert laid <= cards
    rest = list((cards - laid).elements())
    if has_stock:
        position["stock"] = rest
    else:
        position["players"][-1] = {**players[-1], "payoff": rest + players[-1]["payoff"]}
    return position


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


def last_words(env):
    """By seat, the reward, terminated, truncated and info with which it leaves the game."""
    told = {}
    for agent in env.agent_iter():
        seen, *told[agent] = env.last()
        assert not seen["action_mask"].any()
        env.step(None)
    return [told[agent] for agent in env.possible_agents]
