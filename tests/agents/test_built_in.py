"""A bare name means the newest version, and results say which that was."""

import pytest

from spite_agents import evaluate, load_agent, tournament
from spite_agents.built_in import as_recorded
from spite_agents.planning.agent import shipped_folder
from spite_env import InputError, Rules
from spite_train.config.loading import load_config


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("planner", "planner-v1"),
        (" Champion", "champion-v3"),
        ("CHAMPION-V1", "champion-v1"),
        ("search, resamples=1", "search-v3,resamples=1"),
        ("greedy", "greedy"),
    ],
)
def test_results_record_the_version(spec, name):
    result = evaluate(spec, spec, games=2, max_actions=20)
    assert result.agent == result.opponent == load_agent(spec).name == name
    assert result.episode(0).players == (name, name)


def test_a_cross_table_answers_to_the_name_that_was_entered():
    table = tournament(["planner", "greedy"], games=20).cross_table
    assert set(table) == {"planner-v1", "greedy"}
    assert table["planner"]["greedy"] == table["planner-v1"]["greedy"]
    assert table["greedy"].get("planner") == table["greedy"]["planner-v1"]
    assert "champion" not in table


def test_tables_hold_only_the_recorded_names():
    standings = tournament({"planner": "random", "planner-v1": "planner-v1"}, games=20)
    assert "| planner (not built in) | 0.0% | 0.0% | - |" in standings.to_markdown()
    assert type(standings.to_dict()["cross_table"]["greedy"]) is dict


def test_a_bare_name_in_an_old_file_is_of_the_first_release():
    names = ["champion", "search,resamples=8", "champion-v2", "greedy", "runs/champion"]
    expected = ["champion-v1", "search-v1,resamples=8", *names[2:]]
    assert list(map(as_recorded, names)) == expected


def test_an_unknown_version_is_refused():
    with pytest.raises(InputError, match=r"unknown agent 'champion-v9'.*champion-v"):
        load_agent("champion-v9")


@pytest.mark.parametrize(
    ("rules", "name", "kept"),
    [
        ("standard", "champion", "config.yaml"),
        ("malice", "champion-malice", "first-stage.yaml"),
        ("malice,players=3,decks=3", "champion-malice-3", "config.yaml"),
        ("skipbo", "champion-skipbo", "config.yaml"),
        ("skipbo,players=4", "champion-skipbo-4", "first-stage.yaml"),
    ],
)
def test_the_shipped_config_is_the_one_that_made_champion_v2(rules, name, kept):
    folder = shipped_folder("champion-v2", Rules.parse(rules))
    assert load_config(folder / kept) == load_config(name, {"version": 1}).resolved()
    assert load_config(folder).env.rules == Rules.parse(rules)
