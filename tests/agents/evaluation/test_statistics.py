"""Checks by simulation that the 95% intervals hold the truth about 95% of the time."""

import itertools

import numpy as np
import pytest
from scipy.stats import norm

from spite_agents import Evaluation, evaluate, rate
from spite_agents.evaluation.habits import TALLY
from spite_agents.evaluation.intervals import difference_interval, share_interval
from spite_agents.evaluation.ratings import ELO_PER_LOGIT
from spite_env import Rules


def simulate_wins(generator, luck, chance, correlation):
    """Two games for each deal. With a negative correlation, the deal favours one seat."""
    shared = np.outer(luck, [1, np.sign(correlation)]).ravel() * abs(correlation) ** 0.5
    own = generator.normal(size=len(shared)) * (1 - abs(correlation)) ** 0.5
    return shared + own < norm.ppf(chance)


def in_pairs(hits):
    return share_interval(hits, 2)


def coverage(intervals, truth):
    low, high = np.array(list(intervals)).T
    return ((low <= truth) & (truth <= high)).mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("games", "chance", "correlation"),
    [(2000, 0.5, -0.9), (2000, 0.6, 0), (2000, 0.85, -0.5), (400, 0.5, 0.8), (200, 0.3, -0.5)],
)
def test_the_win_rate_interval_covers(games, chance, correlation):
    generator = np.random.default_rng(0)
    samples = (
        simulate_wins(generator, generator.normal(size=games // 2), chance, correlation)
        for _ in range(2000)
    )
    assert 0.935 < coverage(map(in_pairs, samples), chance) < 0.965


@pytest.mark.parametrize("games", [2, 4, 10, 40])
@pytest.mark.parametrize("chance", [0.02, 0.2, 0.5])
def test_few_games_give_a_cautious_interval(games, chance):
    wins = np.random.default_rng(0).random((1000, games)) < chance
    assert coverage(map(in_pairs, wins), chance) > 0.93


@pytest.mark.slow
def test_the_intervals_cover_on_real_games():
    result = evaluate("greedy", "random", games=100_000)
    outcomes = result.records["outcome"].reshape(1000, -1)
    assert 0.93 < coverage(map(in_pairs, outcomes == 1), result.win_rate) < 0.975


def test_no_wins_and_two_games_give_sensible_intervals():
    low, high = in_pairs(np.zeros(2000, bool))
    assert low == 0 and high == pytest.approx(3 / 1000, rel=0.05)  # The rule of three, by deals.
    assert in_pairs(np.array([True, False])) == pytest.approx((0.04, 0.96), abs=0.005)
    assert in_pairs(np.array([True, True])) == pytest.approx((0.13, 1), abs=0.005)


def test_the_interval_for_decided_games_covers():
    generator = np.random.default_rng(0)

    def interval():
        wins = simulate_wins(generator, generator.normal(size=500), 0.57, -0.6)
        decided = np.repeat(generator.random(500) < 0.8, 2) & (generator.random(1000) < 0.8)
        return share_interval(wins & decided, 2, decided)

    assert 0.935 < coverage((interval() for _ in range(2000)), 0.57) < 0.965


def test_the_interval_for_a_difference_covers():
    generator = np.random.default_rng(0)

    def interval():
        luck = generator.normal(size=500)
        return difference_interval(
            *(simulate_wins(generator, luck, p, -0.7) for p in (0.65, 0.6)), 2
        )

    assert 0.935 < coverage((interval() for _ in range(2000)), 0.05) < 0.965


@pytest.mark.slow
def test_the_rating_intervals_cover_with_shared_deals_and_unequal_matches():
    generator, elos = np.random.default_rng(0), {"greedy": 0, "fair": 120, "good": 300}

    def intervals():
        luck, results = generator.normal(size=400), []
        for (a, b), games in zip(itertools.combinations(elos, 2), [800, 200, 400], strict=True):
            chance = 1 / (1 + np.exp((elos[b] - elos[a]) / ELO_PER_LOGIT))
            records = np.zeros(games, TALLY)
            records["outcome"] = 2 * simulate_wins(generator, luck[: games // 2], chance, -0.6) - 1
            terms = {"rules": Rules(), "seed": 0, "max_actions": 1, "_actions": None}
            results.append(
                Evaluation(agent=a, opponent=b, opponents=(b,), records=records, **terms)
            )
        return {rating.agent: rating.ci95 for rating in rate(results).ratings}

    fits = [intervals() for _ in range(1000)]
    for name in "fair", "good":
        assert 0.93 < coverage((fit[name] for fit in fits), elos[name]) < 0.97
