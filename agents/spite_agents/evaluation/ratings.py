"""Bradley-Terry ratings on the Elo scale, with intervals that treat the deal as the unit.

Only decided games count. A draw can be forced by never building, so half a point for one would rate
an agent that cannot win nearly level with one that cannot lose.

With more seats, each wins in proportion to its strength, as in Luce's model. So the odds of an
agent against a table of one opponent are their odds in a duel, over the number of other seats.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spite_agents.evaluation.intervals import Z95, per_deal
from spite_agents.evaluation.results import LOSS, WIN, Evaluation
from spite_env import InputError

ANCHOR = "greedy"
ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_GAMES = 0.5  # Won by each side of each match, so that no rating is infinite.


@dataclass(frozen=True, kw_only=True)
class Rating:
    """One agent's strength, from decided games.

    Each side of each match gets half a made-up win, so every rating is finite. Made-up wins never
    rank an agent: one without a chain of wins to `greedy` is rated no higher than any that has one,
    and one without a win comes last.

    Attributes:
        agent: Its name.
        elo: Its rating on the Elo scale, with `greedy` at 0.
        ci95: The 95% interval. If no chain of wins leads from the agent to `greedy`, the lower end
            is None, and the rating reflects only the number of games. The same holds for the upper
            end, the other way round.
        wins: Over all its matches. With more than two seats, over those in which it had only one.
        losses: Likewise.
        draws: Likewise, the truncated included.
    """

    agent: str
    elo: float
    ci95: tuple[float | None, float | None]
    wins: int
    losses: int
    draws: int


class _Pairing(NamedTuple):
    contrast: np.ndarray  # +1 for the agent and -1 for its opponent, over all the agents.
    wins: np.ndarray  # By deal.
    losses: np.ndarray
    seed: int
    seats: int


def fit_ratings(results: Sequence[Evaluation]) -> list[Rating]:
    """Strongest first. The matches may differ in length, and need not cover every pair."""
    entered = (name for result in results for name in (result.agent, result.opponent))
    names = list(dict.fromkeys([ANCHOR, *entered]))
    wins, games = np.zeros((2, len(names), len(names)), np.int64)
    pairings, totals, seats = [], np.zeros((len(names), 3), np.int64), results[0].rules.players
    for result in results:
        row, column = names.index(result.agent), names.index(result.opponent)
        wins[[row, column], [column, row]] += result.wins, result.losses
        games[row, column] = games[column, row] = result.games
        totals[row] += result.wins, result.losses, result.draws
        if seats == 2:
            totals[column] += result.losses, result.wins, result.draws
        contrast = np.zeros(len(names))
        contrast[[row, column]] = 1, -1
        outcomes = result.records["outcome"]
        won, lost = per_deal(outcomes == WIN, seats), per_deal(outcomes == LOSS, seats)
        pairings.append(_Pairing(contrast[1:], won, lost, result.seed, seats))
    for name, is_linked in zip(names, _chains(games)[0], strict=True):
        if not is_linked:
            raise InputError(
                f"ratings are anchored at {ANCHOR}: add a match that links {name} to it"
            )
    strengths, information = _most_likely(pairings)
    inverse = np.linalg.inv(information)
    variances = np.diag(inverse @ _scatter(pairings, strengths) @ inverse)
    elos, margins = (ELO_PER_LOGIT * np.append(0, x) for x in (strengths, Z95 * variances**0.5))
    beat = _chains(wins)
    shown = _within_the_evidence(elos, beat, wins.sum(axis=1) > 0)
    ratings = [
        Rating(
            agent=name,
            elo=float(shown[i]),
            ci95=(elo - margin if beat[i, 0] else None, elo + margin if beat[0, i] else None),
            wins=int(totals[i, 0]),
            losses=int(totals[i, 1]),
            draws=int(totals[i, 2]),
        )
        for i, (name, elo, margin) in enumerate(
            zip(names, elos.tolist(), margins.tolist(), strict=True)
        )
    ]
    return sorted(
        ratings, key=lambda rating: (-rating.elo, rating.ci95[0] is None, not rating.wins)
    )


def _within_the_evidence(elos: np.ndarray, beat: np.ndarray, has_won: np.ndarray) -> np.ndarray:
    """Where nearly all games are drawn, the prior's wins alone could rank an agent. They may not.

    One with no chain of wins to the anchor is rated no higher than those that have one, and one
    without any win no higher than the rest. One that only beat the anchor's side is not below it.
    """
    reaches_anchor = beat[:, 0]
    elos = np.where(reaches_anchor & ~beat[0], np.maximum(elos, 0), elos)
    for above in reaches_anchor, reaches_anchor | has_won:
        elos = np.where(above, elos, np.minimum(elos, elos[above].min()))
    return elos


def _chance(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)


def _most_likely(pairings: list[_Pairing]) -> tuple[np.ndarray, np.ndarray]:
    """Each agent's strength above the anchor's, and the Fisher information."""
    from scipy.optimize import minimize  # It takes half a second to load.

    contrasts = np.array([pairing.contrast for pairing in pairings])
    handicap = math.log(pairings[0].seats - 1)
    wins = np.array([pairing.wins.sum() for pairing in pairings]) + PRIOR_GAMES
    decided = wins + [pairing.losses.sum() for pairing in pairings] + PRIOR_GAMES

    def loss(strengths: np.ndarray) -> tuple[float, np.ndarray]:
        logits = contrasts @ strengths - handicap
        gradient = contrasts.T @ (decided * _chance(logits) - wins)
        return decided @ np.logaddexp(0, logits) - wins @ logits, gradient

    def information(strengths: np.ndarray) -> np.ndarray:
        chances = _chance(contrasts @ strengths - handicap)
        return contrasts.T * (decided * chances * (1 - chances)) @ contrasts

    start = np.zeros(contrasts.shape[1])
    strengths = minimize(loss, start, method="trust-exact", jac=True, hess=information, tol=1e-9).x
    return strengths, information(strengths)


def _scatter(pairings: list[_Pairing], strengths: np.ndarray) -> np.ndarray:
    """The middle of the sandwich estimator. One deal's surprises add up over all its matches."""
    scatter = np.zeros((len(strengths), len(strengths)))
    for seed in sorted({pairing.seed for pairing in pairings}):
        sharing = [pairing for pairing in pairings if pairing.seed == seed]
        surprises = np.zeros((len(strengths), max(len(pairing.wins) for pairing in sharing)))
        for contrast, wins, losses, _, seats in sharing:
            chance = _chance(contrast @ strengths - math.log(seats - 1))
            for agent in contrast.nonzero()[0]:
                surprises[agent, : len(wins)] += contrast[agent] * (wins - chance * (wins + losses))
            # The prior's games count as parts of deals that one side swept.
            sweeps = PRIOR_GAMES * seats * (chance**2 + (1 - chance) ** 2)
            scatter += sweeps * np.outer(contrast, contrast)
        scatter += surprises @ surprises.T
    return scatter


def _chains(links: np.ndarray) -> np.ndarray:
    """Whether a chain of links leads from each agent to each other."""
    from scipy.sparse.csgraph import shortest_path

    return np.isfinite(shortest_path(links > 0))
