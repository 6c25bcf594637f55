"""95% intervals for games that come in deals: one game from each of the `seats`.

The games of a deal are far from independent: the better cards tend to win, whoever holds them. So
the deal is the unit of sampling. As in the adjusted Wald interval for paired proportions, one
made-up deal at each extreme joins the sample, which keeps it honest for few games and for no wins.
"""

import math
from statistics import NormalDist

import numpy as np

Interval = tuple[float, float]

Z95 = NormalDist().inv_cdf(0.975)
MADE_UP_POWER = 3  # Chosen for the coverage of several pairings, on seed 777.


def per_deal(games: np.ndarray, seats: int) -> np.ndarray:
    """The sum over each deal's games."""
    return games.reshape(-1, seats).sum(axis=1, dtype=np.int8)


def share_interval(hits: np.ndarray, seats: int, counted: np.ndarray | None = None) -> Interval:
    """For the share of hits among the games that count. Both are flags, one for each game."""
    counted = np.ones_like(hits) if counted is None else counted
    return _ratio_interval(per_deal(hits, seats), per_deal(counted, seats), seats, lowest=0)


def difference_interval(hits: np.ndarray, other_hits: np.ndarray, seats: int) -> Interval:
    """For one share less another, both measured on the same deals."""
    gains = per_deal(hits, seats) - per_deal(other_hits, seats)
    return _ratio_interval(gains, np.full_like(gains, seats), seats, lowest=-1)


def games_to_show(difference: float, interval: Interval, games: int) -> int:
    """How many it takes for a true difference of that size to show, four times in five."""
    error = (interval[1] - interval[0]) / (2 * Z95)
    needed = games * ((Z95 + NormalDist().inv_cdf(0.8)) * error / difference) ** 2
    step = max(10 ** (int(math.log10(needed)) - 1), 10)  # Two figures are more than is known.
    return step * math.ceil(needed / step)


def mean_interval(amounts: np.ndarray, extreme: float, seats: int) -> Interval:
    """For the mean of an amount that each game has, and that seldom passes ±`extreme`."""
    deals = amounts.reshape(-1, seats).mean(axis=1)
    deals = np.append(deals, [-extreme, extreme])
    margin = Z95 * deals.std() / np.sqrt(len(deals))
    return float(deals.mean() - margin), float(deals.mean() + margin)


def adjusted_interval(deals: np.ndarray, plain: np.ndarray, *, lowest: int) -> Interval:
    """For the mean of the deals' results without luck, which were `plain` with it.

    Student's t, since it is for few games. The made-up deals stand for the surprises that a sample
    may lack, so they weigh less the more of those the luck explains, and 1 where it explains none.
    """
    from scipy.special import stdtrit

    is_steadier = deals.var() < plain.var()
    weight = (deals.var() / plain.var()) ** MADE_UP_POWER if is_steadier else 1.0
    weights, mean = np.append(np.ones_like(deals), [weight, weight]), float(deals.mean())
    deals = np.append(deals, [lowest, 1])
    centre = np.average(deals, weights=weights)
    error = np.sqrt(weights @ np.square(deals - centre)) / weights.sum()
    margin = stdtrit(weights.sum() - 1, 0.975) * error
    low, high = np.clip([centre - margin, centre + margin], lowest, 1).tolist()
    return min(low, mean), max(high, mean)


def _ratio_interval(scores: np.ndarray, games: np.ndarray, seats: int, *, lowest: int) -> Interval:
    scores = np.append(scores, [lowest * seats, seats])
    games = np.append(games, [seats, seats])
    centre = scores.sum() / games.sum()
    margin = Z95 * np.sqrt(np.square(scores - centre * games).sum()) / games.sum()
    return float(max(lowest, centre - margin)), float(min(1, centre + margin))
