"""A run keeps the versions of built-in agents that it began with, and old `td` runs still open."""

import json
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import spite_cli
from paths import FIXTURES
from spite_agents import evaluate, load_agent
from spite_agents.built_in import NEWEST
from spite_agents.planning.agent import shipped_folder
from spite_env import InputError, Rules
from spite_train import sweep, train
from spite_train.config.loading import load_config
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.dependencies import OPPONENT, Dependency
from spite_train.run.folder import read_files
from spite_train.run.manifest import Manifest
from spite_train.sweeps.summary import FinishedRun, rows_of

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained on the rules")
FIRST = {"first_layer": 8, "second_layer": 4}
BRIEF = ["total_steps=1", "td.games_per_round=4", "evaluation.games=2", "evaluation.final_games=2"]


def opponents_in(folder):
    evaluations = json.loads((folder / "result.json").read_text())["evaluations"]
    return {spec: score["opponent"] for spec, score in evaluations.items()}


def test_a_run_for_the_first_features_opens_whole_and_plays():
    folder = FIXTURES / "td-run-v1"
    checkpoint = Checkpoint.load(folder / "checkpoint.safetensors")
    assert (checkpoint.steps, checkpoint.best.architecture) == (2912, FIRST)
    assert load_config(folder) == load_config(checkpoint.config)
    assert load_config(folder).to_dict()["td"].items() >= (FIRST | {"planner_steps": 1000}).items()
    assert evaluate(folder, games=2).games == 2
    with pytest.warns(UserWarning, match=r"notes no version of champion.*against champion-v1"):
        assert Manifest(folder).version(Dependency(OPPONENT, "champion")) == "champion-v1"


@pytest.mark.parametrize(
    "use",
    [
        lambda: train("old", resume=True),
        lambda: train("td", overrides={"start_from": "old"}),
        lambda: train("td", overrides={"start_from": "champion-v1"}),
    ],
)
def test_it_trains_no_further_and_the_advice_works(use):
    before = read_files(Path(shutil.copytree(FIXTURES / "td-run-v1", "old")))
    with pytest.raises(InputError, match="first value features") as refusal:
        use()
    assert read_files(Path("old")) == before and not Path("runs").exists()
    command = shlex.split(str(refusal.value).rpartition("spite ")[2])
    assert spite_cli.main(command + [word for each in BRIEF for word in ("--set", each)]) == 0
    assert list(opponents_in(Path("runs/td"))) == [command[-1].removeprefix("env.opponent=")]


@pytest.mark.parametrize(
    "key", ["features=1", "first_layer=64", "second_layer=8", "planner_steps=9"]
)
@pytest.mark.parametrize("start", [train, sweep])
def test_a_key_of_the_first_features_starts_nothing(start, key):
    with pytest.raises(InputError, match=rf"td\.{key.partition('=')[0]}.*no longer trained"):
        start("td", overrides=[f"td.{key}"])
    assert not list(Path().iterdir())


@pytest.mark.parametrize("stored", [{"features": 2}, {"features": None, "planner_steps": 0}])
def test_a_stored_config_for_the_present_features_loses_the_retired_keys(stored):
    assert load_config("td", {"td": stored}) == load_config("td")


@pytest.mark.parametrize("name", ["champion-v1", "champion-v2", "champion-v3"])
@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_the_champions_configs_open(name, rules):
    config = load_config(shipped_folder(name, Rules.parse(rules)))
    assert ("first_layer" in config.to_dict()["td"]) == (name == "champion-v1")


def test_a_finished_sweep_is_summed_up_with_a_config_that_left_the_sizes_out():
    folder = Path(shutil.copytree(FIXTURES / "sweep-v1", "old"))
    config = load_config(folder / "base/seed-0").to_dict()
    config["td"] = {"games_per_round": 16, "replay_size": 4000, "batch_size": 64}
    assert sweep(config, seeds=2, out=folder).rows[0].win_rates == [0.3, 0.425]


def test_a_run_takes_the_shape_of_the_champion_that_it_starts_from(tiny):
    config = tiny() | {"td": {"games_per_round": 4}, "start_from": "champion", "total_steps": 100}
    shape = load_agent("champion").model.architecture
    assert load_agent(train(config)).model.architecture == shape | {"cut": 2}
    with pytest.raises(InputError, match=r"'rank_units': 32.*16 rank_units"):
        train(config, overrides={"td.rank_units": 16})


def test_a_size_that_was_left_to_the_start_survives_a_resume(tiny):
    start = train(tiny() | {"total_steps": 100})
    config = {"td": {"games_per_round": 4, "exploration": 0.1}, "start_from": str(start)}
    folder = train(tiny() | config | {"total_steps": 100})
    train(folder, overrides={"total_steps": 500}, resume=True)
    assert load_agent(folder).model.architecture == {"features": 2, "rank_units": 16, "cut": 2}


def test_a_sweeps_seeds_are_pooled_only_if_they_met_one_version():
    score = {"games": 10, "wins": 5, "losses": 4, "draws": 1}
    met = "champion-v1", "champion-v1", "champion-v2"
    runs = [FinishedRun(evaluations={name: score}) for name in met]
    rows = rows_of(SimpleNamespace(values={}), runs)
    assert [(row.opponent, row.seeds) for row in rows] == [("champion-v1", 2), ("champion-v2", 1)]


@pytest.mark.slow
def test_a_resumed_run_meets_the_version_that_it_began_with(tiny, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setitem(NEWEST, "champion", "champion-v1")
        folder = train(tiny(), overrides={"evaluation.final_opponents": ["champion"]})
    train(folder, overrides={"total_steps": 3000}, resume=True)
    assert opponents_in(folder) == {"champion": "champion-v1"}
    anew = train(tiny(), overrides={"evaluation.final_opponents": ["champion"]})
    assert opponents_in(anew) == {"champion": "champion-v3"}
