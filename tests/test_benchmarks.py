"""The benchmarks are too slow to run here, but a name that has moved must not break one unseen."""

import re

import pytest

from env.support import output_of, start_python
from paths import ROOT


@pytest.mark.slow
def test_every_benchmark_imports_and_those_of_the_results_page_are_commands(monkeypatch):
    pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(ROOT)
    script = """
import benchmarks, importlib, pkgutil
for each in pkgutil.walk_packages(benchmarks.__path__, "benchmarks."):
    if hasattr(importlib.import_module(each.name), "main"):
        print(each.name)
"""
    commands = set(output_of(start_python(script)).split())
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    named = set(re.findall(r"python -m (benchmarks[\w.]+)", page))
    assert named and named <= commands


@pytest.mark.slow
def test_the_soak_counts_every_card(monkeypatch):
    """Its checks read the record's fields themselves, so they must keep up with the layout."""
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.robustness.invariants import check_games
    from benchmarks.workloads import seeded_games

    games = seeded_games("skipbo,players=4", 50)
    games.deal(games.all_rows)
    check_games(games.records)
    stock = games.records["game"]["stock"][7]
    stock[0] = stock[1]
    with pytest.raises(AssertionError, match="lost or doubled"):
        check_games(games.records)
