"""Who holds the seats beside the learner's: one opponent for them all, or one for each."""

from collections.abc import Sequence

import numpy as np

from spite_env.engine.generator import SEAT
from spite_env.errors import InputError
from spite_env.play.agent import Agent
from spite_env.play.array import GameArray
from spite_env.play.seeds import derive_seed
from spite_env.switches import Rules


class Lineup(Agent):
    """Opponents, in the order in which they move after the learner."""

    def __init__(self, members: Sequence[Agent]) -> None:
        self.members, self.name = tuple(members), joined_names([each.name for each in members])
        self.is_stateless = all(each.is_stateless for each in members)
        self.needs_history = any(each.needs_history for each in members)
        self.is_sequential = any(each.is_sequential for each in members)
        self.samples = any(each.samples for each in members)
        self.default_games = min(each.default_games for each in members)
        self.chunk = min(each.chunk for each in members)

    def play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        movers, learners = games.records["game"]["to_move"][rows], games.records["seat"][rows]
        places = (movers - learners) % games.rules.players
        for place, member in enumerate(self.members, start=1):
            member.play_turns(games, rows[places == place])

    def seed(self, seed: int) -> None:
        for index, member in enumerate(self.members):
            member.seed(derive_seed(seed, SEAT, index))

    def check_table(self, rules: Rules) -> None:
        for member in self.members:
            member.check_table(rules)


def is_lineup(opponent: object) -> bool:
    """Whether a user has listed opponents. A named tuple may itself be an agent."""
    return isinstance(opponent, list | tuple) and not hasattr(opponent, "_fields")


def as_one_opponent(opponents: Sequence[Agent], rules: Rules) -> Agent:
    """One agent for all the other seats, from one for each."""
    if len(opponents) != (seats := rules.players - 1):
        raise InputError(
            f"the rules {rules} have {seats} other seat{'s' * (seats > 1)}, but the list of "
            f"opponents has {len(opponents)}: list one for each, or give one for them all"
        )
    # Copies of one compiled agent play alike. Any others may have their own dice or memory.
    kinds = [
        (each.name, each.identity()) if each.is_stateless and not each.can_sample else id(each)
        for each in opponents
    ]
    return opponents[0] if kinds.count(kinds[0]) == seats else Lineup(opponents)


def members_of(opponent: Agent, rules: Rules) -> tuple[Agent, ...]:
    """The opposite of `as_one_opponent`."""
    return opponent.members if isinstance(opponent, Lineup) else (opponent,) * (rules.players - 1)


def joined_names(names: Sequence[str]) -> str:
    return " + ".join(names)


def names_by_seat(learner: str, opponents: Sequence[str], seat: int) -> tuple[str, ...]:
    """With the learner in that seat."""
    names = learner, *opponents
    return names[-seat:] + names[:-seat]
