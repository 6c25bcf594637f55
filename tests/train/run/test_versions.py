"""A run keeps the versions that it began with: of built-in agents, and of the value features."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from paths import FIXTURES
from spite_agents import load_agent
from spite_agents.built_in import NEWEST
from spite_env.errors import InputError
from spite_train import train
from spite_train.config.loading import load_config
from spite_train.run.checkpoint import Checkpoint
from spite_train.sweeps.summary import rows_of

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained on the rules")
FIRST = {"first_layer": 8, "second_layer": 4}


def opponents_in(folder):
    evaluations = json.loads((folder / "result.json").read_text())["evaluations"]
    return {spec: score["opponent"] for spec, score in evaluations.items()}


def test_a_td_run_of_the_first_release_goes_on_against_its_own_champion():
    folder = Path(shutil.copytree(FIXTURES / "td-run-v1", "old"))
    assert Checkpoint.load(folder / "checkpoint.safetensors").steps == 2912
    with pytest.warns(UserWarning, match=r"notes no version of champion.*against champion-v1"):
        train(folder, resume=True)
    assert Checkpoint.load(folder / "checkpoint.safetensors").steps >= 6000
    assert opponents_in(folder) == {"champion": "champion-v1"}
    assert load_agent(folder).model.architecture == FIRST


def test_a_td_run_of_the_first_release_serves_as_a_start(tiny):
    config = tiny() | {"td": {"games_per_round": 4}, "start_from": str(FIXTURES / "td-run-v1")}
    assert load_agent(train(config)).model.architecture == FIRST
    with pytest.raises(InputError, match=r"'features': 1.*'features': 2"):
        train(config, overrides={"td.features": 2})


@pytest.mark.parametrize("start", ["champion", "champion-v1"])
def test_a_run_takes_the_shape_of_the_champion_that_it_starts_from(tiny, start):
    config = tiny() | {"td": {"games_per_round": 4}, "start_from": start, "total_steps": 100}
    assert load_agent(train(config)).model.architecture == load_agent(start).model.architecture


@pytest.mark.parametrize("key", [{"first_layer": 128}, {"planner_steps": 300_000}, {"features": 1}])
def test_a_key_of_the_first_features_needs_the_first_champion_by_name(tiny, key):
    config = tiny() | {"td": {"games_per_round": 4, **key}, "start_from": "champion"}
    with pytest.raises(InputError, match=r"features: 1.*write start_from: champion-v1"):
        train(config)
    trained = load_agent(train(config, overrides={"total_steps": 100, "start_from": "champion-v1"}))
    assert trained.model.architecture == load_agent("champion-v1").model.architecture


@pytest.mark.parametrize(
    ("sizes", "settings"), [({"rank_units": 16}, {"exploration": 0.1}), (FIRST, {"features": 1})]
)
def test_a_size_that_was_left_to_the_start_survives_a_resume(tiny, sizes, settings):
    start = train(tiny() | {"td": {"games_per_round": 4, **sizes}, "total_steps": 100})
    config = {"td": {"games_per_round": 4, **settings}, "start_from": str(start)}
    folder = train(tiny() | config | {"total_steps": 100})
    train(folder, overrides={"total_steps": 500}, resume=True)
    assert load_agent(folder).model.architecture == load_agent(start).model.architecture


def test_a_sweeps_seeds_are_pooled_only_if_they_met_one_version():
    met = "champion-v1", "champion-v1", "champion-v2"
    runs = [
        SimpleNamespace(rates={name: [0.5, 0.4, 0.1]}, games=10, fingerprints={}) for name in met
    ]
    rows = rows_of(SimpleNamespace(values={}), runs)
    assert [(row.opponent, row.seeds) for row in rows] == [("champion-v1", 2), ("champion-v2", 1)]


def test_a_resumed_run_meets_the_version_that_it_began_with(tiny, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setitem(NEWEST, "champion", "champion-v1")
        folder = train(tiny(), overrides={"evaluation.final_opponents": ["champion"]})
    train(folder, overrides={"total_steps": 3000}, resume=True)
    assert opponents_in(folder) == {"champion": "champion-v1"}
    anew = train(tiny(), overrides={"evaluation.final_opponents": ["champion"]})
    assert opponents_in(anew) == {"champion": "champion-v2"}


@pytest.mark.parametrize(
    "name", ["td", "td-self-play", "td-best-response", "champion", "champion-malice"]
)
def test_a_shipped_config_still_takes_the_keys_of_the_first_features(name):
    assert load_config(name, ["td.first_layer=64"]).td.features == 1
    assert load_config(name, ["td.rank_units=16"]).td.features == 2


def test_self_play_learns_nothing_from_the_planner_with_either_features():
    assert load_config("td-self-play").resolved().td.features == 2
    assert load_config("td-self-play", ["td.features=1"]).resolved().td.planner_steps == 0


def test_the_keys_of_two_versions_do_not_mix():
    with pytest.raises(InputError, match=r"td\.rank_units.*for features: 2, not 1"):
        load_config("td", ["td.first_layer=64", "td.rank_units=16"])
