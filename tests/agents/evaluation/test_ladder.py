"""The figures that a learning curve points to are those of the docs, and still hold."""

import re

import pytest

from paths import ROOT
from spite_agents import evaluate
from spite_agents.built_in import versioned
from spite_agents.evaluation.ladder import wins_against
from spite_env import Rules


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_the_recorded_win_rates(rules):
    docs = (ROOT / "docs/results.md").read_text(encoding="utf-8").replace(",", "")
    row = rf"`(\S+)` against `(\S+)` \| `{rules}` \| (\d+) \| (\d+) \| (\d+)"
    shares = {}
    for first, second, *counts in re.findall(row, docs):
        wins, losses, draws = map(int, counts)
        total = wins + losses + draws
        shares |= {(first, second): wins / total, (second, first): losses / total}
    for opponent in "greedy", "planner-v1", "champion-v1", "champion-v2", "champion-v3":
        rungs = {versioned("planner"), versioned("champion")} - {opponent}
        expected = {rung: shares[rung, opponent] for rung in rungs}
        assert wins_against(opponent, Rules.parse(rules)) == pytest.approx(expected, abs=6e-4)
    fresh = evaluate("planner", rules=rules, games=4000, seed=5).win_rate
    assert fresh == pytest.approx(shares["planner-v1", "greedy"], abs=0.02)
    assert wins_against("greedy", Rules.parse(f"{rules},payoff_size=5")) == {}
