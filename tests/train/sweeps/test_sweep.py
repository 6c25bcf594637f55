import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from PIL import Image

import spite_cli
import spite_train
from paths import FIXTURES
from spite_agents.built_in import NEWEST
from spite_env import InputError
from spite_train.config.loading import load_config
from spite_train.run.folder import read_files
from spite_train.run.lock import locked
from spite_train.run.resolver import Resolver
from spite_train.sweeps import remote
from spite_train.sweeps.summary import SweepRow, mean_and_margin, with_differences
from train.sweeps.small_runs import TINY, models_in

pytestmark = pytest.mark.slow

GRID = {"td.learning_rate": [0.001, 0.01]}
FIXTURE = FIXTURES / "sweep-v1"
CURVE_FILES = "learning_curves.csv", "sweep.png", "sweep.svg"


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return spite_train.sweep(TINY, grid=GRID, out=tmp_path_factory.mktemp("sweep"), workers=2)


@pytest.fixture
def folder(done, tmp_path):
    return Path(shutil.copytree(done.folder, tmp_path / "sweep"))


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/seed-*/[!.]*")}


def test_the_table_holds_the_mean_and_students_interval(done):
    assert not done.failures and len(done.rows) == 2
    with (done.folder / "sweep.csv").open() as file:
        lines = list(csv.DictReader(file))
    for rate, row, line in zip(GRID["td.learning_rate"], done.rows, lines, strict=True):
        files = sorted(done.folder.glob(f"td.learning_rate={rate}/seed-*/result.json"))
        wins = [json.loads(path.read_text())["win_rate"] for path in files]
        low, high = scipy.stats.ttest_1samp(wins, 0).confidence_interval()
        assert (row.values, row.seeds, row.win_rates) == ({"td.learning_rate": rate}, 3, wins)
        assert row.ci95 == pytest.approx((max(low, 0), min(high, 1))) and low < high
        assert row.win_rate == pytest.approx(sum(wins) / 3)
        assert row.win_rate + row.loss_rate + row.draw_rate == pytest.approx(1)
        assert float(line["ci95_low"]) == pytest.approx(row.ci95[0], abs=1e-6)
    with Image.open(done.folder / "sweep.png") as picture:
        assert {(31, 119, 180), (255, 127, 14)} <= {
            colour for _, colour in picture.convert("RGB").getcolors(1 << 20)
        }


def test_the_table_of_curves_is_those_of_the_runs_joined(done):
    table = pd.read_csv(done.folder / "learning_curves.csv")
    files = sorted(done.folder.glob("*/*/learning_curve.csv"))
    joined = pd.concat(map(pd.read_csv, files), ignore_index=True)
    pd.testing.assert_frame_equal(table.drop(columns=["setting", *GRID]), joined)
    assert list(table.groupby([*GRID, "due_step"]).seed.nunique()) == [3] * 6
    assert list(table.run) == [f"{x.setting}/seed-{x.seed}" for x in table.itertuples()]


@pytest.mark.usefixtures("workers_in_process")
@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
def test_opponents_that_are_met_only_in_validation_keep_their_names(monkeypatch):
    Path("peeker.py").write_text(
        "class Peeker:\n"
        "    sees_hidden_cards = True\n"
        "    def act(self, game): return game.legal_actions()[0]\n"
    )
    met = {"opponents": ["champion", "peeker.py:Peeker"], "final_opponents": ["greedy"], "games": 2}
    options = {"overrides": {"evaluation": met, "total_steps": 1}, "seeds": 1, "out": "sweep"}
    with monkeypatch.context() as earlier_release:
        earlier_release.setitem(NEWEST, "champion", "champion-v1")
        assert not spite_train.sweep(TINY, **options).failures
    spite_train.sweep(TINY, **options)
    names = set(pd.read_csv("sweep/learning_curves.csv").opponent)
    assert names == {"champion-v1", "peeker.py:Peeker (sees hidden cards)"}


def test_curves_are_whole_though_a_runs_metrics_were_held_open(done, folder):
    path = folder / "td.learning_rate=0.01/seed-0/metrics.csv"
    shutil.copy(path, path.with_name("metrics-final.csv"))
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:2]))
    spite_train.sweep(TINY, grid=GRID, out=folder)
    for name in CURVE_FILES:
        assert (folder / name).read_bytes() == (done.folder / name).read_bytes()


def test_when_every_run_fails_the_curves_move_to_the_earlier_table(done, folder):
    for path in folder.glob("*/*/result.json"):
        path.write_text('{"version": 1}')
    assert not spite_train.sweep(TINY, grid=GRID, out=folder).rows
    for name in CURVE_FILES:
        assert not (folder / name).exists()
        assert (folder / "earlier/table" / name).read_bytes() == (done.folder / name).read_bytes()


def test_a_run_is_the_one_that_train_gives_alone(done, tmp_path):
    overrides = {"td.learning_rate": 0.01, "seed": 2}
    alone = spite_train.train(TINY, out=tmp_path, overrides=overrides, progress=False)
    models = models_in(done.folder)
    assert models["td.learning_rate=0.01/seed-2"] == (alone / "model.safetensors").read_bytes()
    assert len(set(models.values())) == 6


@pytest.mark.usefixtures("workers_in_process")
def test_only_unfinished_runs_are_run_again(done, folder):
    stopped = folder / "td.learning_rate=0.01/seed-1"
    (stopped / "result.json").unlink()
    others = {path: stamp for path, stamp in stamps(folder).items() if path.parent != stopped}
    assert spite_train.sweep(TINY, grid=GRID, out=folder).rows == done.rows
    assert others.items() <= stamps(folder).items()


def test_a_failed_run_loses_no_other(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("tiny.yaml").write_text(json.dumps(TINY))
    Path("faulty_agents.py").write_text(
        "import os\ndef raises(observation, mask): 1 / 0\ndef dies(observation, mask): os._exit(1)"
    )
    grid = "env.opponent=faulty_agents:raises,faulty_agents:dies,random"
    with pytest.raises(SystemExit, match="1"):
        spite_cli.main(["sweep", "tiny.yaml", "--grid", grid, "--seeds", "1"])
    output = capsys.readouterr()
    assert "ZeroDivisionError" in output.err and "worker process died" in output.err
    assert "random" in output.out and "faulty" not in output.out
    summary = json.loads(Path("sweeps/tiny/sweep.json").read_text())
    assert len(summary["failures"]) == 2
    assert [(row["seeds"], row["ci95"]) for row in summary["rows"]] == [(1, None)]


def test_a_damaged_result_is_a_failure_of_that_run_alone(folder):
    (folder / "td.learning_rate=0.01/seed-0/result.json").write_text('{"version": 1}')
    result = spite_train.sweep(TINY, grid=GRID, out=folder)
    assert [row.seeds for row in result.rows] == [3, 2]
    assert "delete it" in result.failures[str(folder / "td.learning_rate=0.01/seed-0")]


def test_what_would_mix_or_waste_runs_is_refused_before_any_starts(folder, tmp_path):
    before = stamps(folder)
    with pytest.raises(InputError, match="total_steps was 3000 and is now 10"):
        spite_train.sweep(TINY, grid=GRID, out=folder, overrides={"total_steps": 10})
    with pytest.raises(InputError, match="not a sweep's folder"):
        spite_train.sweep(TINY, out=tmp_path)
    with pytest.raises(InputError, match="did you mean 'greedy'"):
        spite_train.sweep(TINY, grid={"env.opponent": ["random", "gredy"]}, out=tmp_path / "new")
    with locked(folder), pytest.raises(InputError, match="another process"):
        spite_train.sweep(TINY, grid=GRID, out=folder)
    assert stamps(folder) == before and not (tmp_path / "new").exists()


def test_a_run_needs_none_of_the_files_that_its_config_names(folder, tmp_path):
    model = str(folder / "td.learning_rate=0.01/seed-0")
    changes = {"start_from": model, "env.opponent": {model: 1, "greedy": 1}}
    config = load_config(TINY, changes)
    here = spite_train.train(config, out=tmp_path / "here", progress=False)
    resolver = Resolver(False, Resolver(False).resolve({}, [config]))
    shutil.rmtree(folder)
    files, problem = remote.train_elsewhere(config, resolver, {}, "home")
    assert problem is None
    remote.store_returned(files, tmp_path / "home")
    assert read_files(tmp_path / "home").keys() == read_files(here).keys()
    assert set(pd.read_csv(tmp_path / "home/learning_curve.csv").run) == {"home"}
    assert files["model.safetensors"] == (here / "model.safetensors").read_bytes()


def test_a_sweep_of_format_1_is_summed_up_again(tmp_path, capsys):
    folder = Path(shutil.copytree(FIXTURE, tmp_path / "sweep"))
    words = ["sweep", folder / "base/seed-0", "--seeds", 2, "--out", folder, "--json"]
    assert spite_cli.main(list(map(str, words))) == 0
    stored = json.loads((FIXTURE / "sweep.json").read_text())
    (row,), (stored_row,) = json.loads(capsys.readouterr().out)["rows"], stored["rows"]
    assert row.pop("ci95") == pytest.approx(stored_row.pop("ci95"))
    assert row == stored_row | {
        "difference": None,
        "difference_ci95": None,
        "games": 40,
        "fingerprints": {},
    }
    assert all((folder / name).is_file() for name in CURVE_FILES)
    assert (folder / CURVE_FILES[0]).read_text() == (FIXTURES / "curves-v1.csv").read_text()


def test_a_setting_is_set_against_the_first_with_welchs_interval():
    def row(opponent, *rates):
        rest = {"values": {}, "ci95": None, "loss_rate": 0, "draw_rate": 0, "win_rates": rates}
        rest |= {"games": 100, "fingerprints": {}}
        return SweepRow(opponent=opponent, seeds=len(rates), win_rate=np.mean(rates), **rest)

    first, second = (0.70, 0.72, 0.71), (0.74, 0.79, 0.73, 0.80)
    rows = [row("a", *first), row("b", 0.5, 0.4), row("a", *second), row("b", 0.6)]
    base, other_base, better, lone = with_differences(rows)
    welch = scipy.stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert (base.difference, other_base.difference) == (None, None)
    assert better.difference == pytest.approx(0.055)
    assert better.difference_ci95 == pytest.approx(tuple(welch))
    assert (lone.difference, lone.difference_ci95) == (pytest.approx(0.15), None)


@pytest.mark.parametrize("share", [0.0, 0.35, 1.0])
def test_seeds_that_tie_get_an_interval_as_wide_as_their_games_make_it(share):
    few, many = (mean_and_margin(np.full(3, share), games)[1] for games in (20, 2000))
    assert few > 0.1 > many > 0


@pytest.mark.usefixtures("workers_in_process")
def test_a_later_seed_meets_the_opponent_that_the_first_met(done, tmp_path):
    rival = Path(shutil.copytree(done.folder / "td.learning_rate=0.01/seed-0", tmp_path / "rival"))
    first = (rival / "model.safetensors").read_bytes()
    options = {"overrides": {"env.opponent": rival}, "out": tmp_path / "sweep"}
    spite_train.sweep(TINY, seeds=1, **options)
    shutil.copy(done.folder / "td.learning_rate=0.01/seed-1/model.safetensors", rival)
    with pytest.raises(InputError, match="rival has changed"):
        spite_train.sweep(TINY, seeds=2, **options)
    shutil.rmtree(rival)
    assert spite_train.sweep(TINY, seeds=2, **options).rows[0].seeds == 2
    assert (tmp_path / "sweep/base/seed-1/agents/0/model.safetensors").read_bytes() == first


def test_unusable_logs_and_pictures_cost_no_result(done, folder):
    for name in "sweep.csv", *CURVE_FILES:
        (folder / name).unlink()
        (folder / name).mkdir()
    (folder / "td.learning_rate=0.01/seed-0/metrics.csv").write_text("step;win_rate\n0;0,5")
    with pytest.warns(UserWarning, match="could not write|learning curves") as caught:
        assert spite_train.sweep(TINY, grid=GRID, out=folder).rows == done.rows
    assert len(caught) == 5


def test_metrics_of_any_size_are_read_back(done, folder, monkeypatch, recwarn):
    size = (folder / "td.learning_rate=0.01/seed-0/metrics.csv").stat().st_size
    for path in folder.glob("*/*/metrics.csv"):
        path.write_text(path.read_text() + "\n" * 9000)
    monkeypatch.setattr("spite_env.inputs.files.MAX_FILE_BYTES", size + 8000)
    assert spite_train.sweep(TINY, grid=GRID, out=folder).rows == done.rows and not recwarn
