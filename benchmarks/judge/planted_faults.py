"""Reviews agents that are `champion` but for one fault, and then `champion` itself.

The faults are habits, written as a user would describe them. None asks what kind a move is.
"""

import argparse
import os
import random
from collections.abc import Callable

from benchmarks.measuring import PRESETS, print_table
from spite_agents import load_agent, review
from spite_agents.analysis.review.findings import Kind
from spite_agents.evaluation.sheets import points, points_range
from spite_env import Game
from spite_env.notation.cards import card_rank
from spite_env.notation.sentences import Move
from spite_env.play.game import move_of

PAYOFF, KING = 0, 13
Fault = Callable[[Game, Move], Callable[[Move], bool] | None]


def is_king(move: Move) -> bool:
    return card_rank(move.cards[0]) == KING


def is_plain(kind: str) -> Callable[[Move], bool]:
    return lambda move: move.kind == kind and not is_king(move)


def forgets_its_payoff_card(game: Game, best: Move):
    return is_plain("discard") if (best.kind, best.source) == ("build", PAYOFF) else None


def spends_kings(game: Game, best: Move):
    return None if is_king(best) or best.source == PAYOFF else is_king


def is_too_polite(game: Game, best: Move):
    return (lambda move: move.kind != "malice") if best.kind == "malice" else None


def feeds_the_opponent(game: Game, best: Move):
    position = game.view(best.seat)
    theirs = card_rank(position["players"][1 - best.seat]["payoff"][-1])
    needs = [len(stack) + 1 for stack in position["builds"]]
    if best.kind == "build" and best.source != PAYOFF and needs[best.target] == theirs:
        return is_plain("discard")
    if best.kind == "discard":
        return lambda move: is_plain("build")(move) and needs[move.target] + 1 == theirs
    return None


def is_lazy(game: Game, best: Move):
    return is_plain("discard") if best.kind == "build" and best.source != PAYOFF else None


def is_restless(game: Game, best: Move):
    return is_plain("build") if best.kind == "discard" else None


def discards_anyhow(game: Game, best: Move):
    return is_plain("discard") if best.kind == "discard" else None


def builds_anyhow(game: Game, best: Move):
    return is_plain("build") if best.kind == "build" and best.source != PAYOFF else None


# For each kind: the fault, how often it strikes when it can, and whether it then picks blindly.
FAULTS: dict[str, tuple[Fault, float, bool]] = {
    "missed_payoff": (forgets_its_payoff_card, 0.3, False),
    "wasted_king": (spends_kings, 0.5, False),
    "missed_malice": (is_too_polite, 1, False),
    "left_stack_ready": (feeds_the_opponent, 1, False),
    "stopped_early": (is_lazy, 0.2, False),
    "played_on": (is_restless, 1, False),
    "wrong_discard": (discards_anyhow, 0.5, True),
    "wrong_play": (builds_anyhow, 1, True),
}


class Faulty:
    """Of the moves that its fault offers, it takes any, or the one that `champion` likes best."""

    def __init__(self, kind: str, rules: str) -> None:
        self._fault, self._rate, self._is_blind = FAULTS[kind]
        self._champion, self._dice = load_agent("champion", rules), random.Random(0)

    def seed(self, seed: int) -> None:
        self._dice.seed(seed)

    def act(self, game: Game) -> int:
        best = self._champion.act(game)
        tempts = self._dice.random() < self._rate and self._fault(game, move_of(game, best))
        offered = [a for a in game.legal_actions() if tempts and tempts(move_of(game, a))]
        if len(offered) > 1 and not self._is_blind:
            return max(offered, key=self._champion.explain(game).scores.get)
        return self._dice.choice(offered or [best])


def cell(kind: Kind) -> str:
    return f"`{kind.name}` {points(kind.gain)} ({points_range(kind.ci95)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", default=PRESETS)
    parser.add_argument("--kinds", nargs="*", default=FAULTS, choices=FAULTS)
    parser.add_argument("--games", type=int, default=200, help="for each planted fault")
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    for rules in args.rules:
        terms, rows = {"rules": rules, "seed": args.seed, "threads": os.cpu_count()}, []
        for kind in args.kinds:
            if kind != "missed_malice" or rules != "standard":
                found = review(Faulty(kind, rules), games=args.games, **terms)
                rows.append([f"`{kind}`", *map(cell, found.kinds[:2])])
        kinds = review("champion", **terms).kinds
        highest = sorted(kinds, key=lambda kind: -kind.ci95[0])
        rows.append(["none: the judge itself", *map(cell, highest[:2])])
        print_table([f"planted, `{rules}`", "first", "second"], rows)


if __name__ == "__main__":
    main()
