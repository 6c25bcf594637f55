"""The callback, early evaluations, and runs that are extended."""

import csv
import json
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from paths import FIXTURES
from spite_agents import evaluate
from spite_env import InputError
from spite_train import sweep, train
from spite_train.config.loading import load_config
from spite_train.run.checkpoint import Checkpoint


def rows_of(folder):
    with (folder / "metrics.csv").open() as file:
        return list(csv.DictReader(file))


def steps_of(folder):
    return json.loads((folder / "result.json").read_text())["steps"]


def test_a_callback_logs_its_metrics_and_finishes_the_run_early(tiny):
    seen = []

    def watch(progress):
        seen.append(progress.step)
        assert 0 <= progress.metrics["win_rate"] <= 1
        progress.metrics["mine"] = np.float32(evaluate(progress.agent, games=2).games + len(seen))
        if len(seen) == 3:
            progress.stop()

    folder = train(tiny("ppo"), callback=watch, progress=False)
    assert seen == [0, 512, 1024] and steps_of(folder) == 1024
    assert [row["mine"] for row in rows_of(folder) if row["mine"]] == ["3", "4", "5"]
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("mine")
    assert [event.step for event in logged] == seen
    assert steps_of(train(folder, resume=True, callback=watch)) == 1024 and len(seen) == 3


def raises(progress):
    raise LookupError("pruned")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "error", "cause"),
    [
        (raises, LookupError, "pruned"),
        (lambda progress: progress.metrics.update(mine="1"), InputError, "must be one number"),
        (lambda progress: progress.metrics.update(step=-1), InputError, "own metric step"),
    ],
)
def test_a_callback_that_fails_loses_nothing(tiny, mistake, error, cause):
    with pytest.raises(error, match=cause):
        train(tiny("ppo"), out="run", callback=lambda now: now.step and mistake(now))
    assert Checkpoint.load(Path("run/checkpoint.safetensors")).steps == 512
    assert steps_of(train("run", resume=True)) == 1536


@pytest.mark.slow
def test_a_run_without_an_interval_is_evaluated_early_too(tiny):
    changes = {"evaluation.every": None, "total_steps": 1280, "ppo.n_envs": 1, "ppo.batch_size": 8}
    rows = rows_of(train(tiny("ppo"), overrides=changes | {"evaluation.games": 2}, progress=False))
    evaluated = [row for row in rows if row["win_rate"]]
    assert [int(row["step"]) for row in evaluated][:7] == [0, 8, 16, 32, 64, 128, 256]
    assert all(
        float(r["ci95_low/greedy"]) <= float(r["win_rate"]) <= float(r["ci95_high/greedy"])
        for r in evaluated
    )


@pytest.mark.slow
def test_a_larger_total_extends_a_finished_run(tiny, algorithm):
    open_ended = {"evaluation.every": None, "evaluation.early": 0, "self_play.every": None}
    config = load_config(tiny(algorithm), open_ended | {"total_steps": 512})
    folder = train(config, progress=False)
    before, rows = Checkpoint.load(folder / "checkpoint.safetensors"), rows_of(folder)
    kept = {name: (folder / name).read_bytes() for name in ("result.json", "model.safetensors")}
    assert train(config, overrides={"total_steps": 513}, resume=True) != folder  # Another job.
    for _ in range(2):
        train(config, out=folder, overrides={"total_steps": 1536}, resume=True)
    (earlier,) = (folder / "earlier").iterdir()
    assert earlier.name == f"step-{before.steps}" and load_config(earlier).total_steps == 512
    assert kept == {name: (earlier / name).read_bytes() for name in kept}
    after = Checkpoint.load(folder / "checkpoint.safetensors")
    assert steps_of(folder) >= 1536 == load_config(folder).total_steps
    assert after.metrics.rows[: len(rows)] == before.metrics.rows
    steps = [row["step"] for row in after.metrics.rows]
    assert steps == sorted(set(steps))
    if algorithm != "td":
        assert after.algorithm["adam/0/step"] == 3 * before.algorithm["adam/0/step"]
    if algorithm == "ppo":
        assert after.metrics.rows[len(rows)]["learning_rate"] == pytest.approx(1.5e-2 * 2 / 3)
    with pytest.raises(InputError, match="total_steps was 1536 and is now 1024"):
        train(folder, overrides={"total_steps": 1024}, resume=True)


def test_an_extension_that_is_refused_leaves_the_run_finished(tiny):
    folder = train(tiny("ppo"), overrides={"total_steps": 128}, progress=False)
    longer = {"total_steps": 256}
    with pytest.raises(InputError, match="seed was 0"):
        train(folder, overrides=longer | {"seed": 1}, resume=True)
    (folder / "checkpoint.safetensors").write_bytes(b"torn")
    with pytest.raises(InputError, match="damaged"):
        train(folder, overrides=longer, resume=True)
    (folder / "checkpoint.safetensors").unlink()
    with pytest.raises(InputError, match="is missing"):
        train(folder, overrides=longer, resume=True)
    assert steps_of(folder) == 128 == load_config(folder).total_steps


@pytest.mark.slow
@pytest.mark.usefixtures("workers_in_process")
def test_a_sweep_is_extended_as_a_run_is(tiny):
    for total in 1, 1024:
        result = sweep(tiny("td"), seeds=1, overrides={"total_steps": total}, out="sweep")
    assert not result.failures and steps_of(Path("sweep/base/seed-0")) >= 1024


def test_a_first_release_checkpoint_gives_each_parameter_its_own_moments():
    from spite_train.algorithms.ppo.algorithm import PPO

    folder = Path(shutil.copytree(FIXTURES / "run-v1", "old"))
    saved = Checkpoint.load(folder / "checkpoint.safetensors")
    ppo = PPO(load_config(folder), None, {})
    ppo.restore(saved.algorithm)
    np.testing.assert_equal(ppo.state(), saved.algorithm)
    for index, weights in enumerate(ppo.policy.network.parameters()):
        assert saved.algorithm[f"adam/{index}/exp_avg"].shape == weights.shape
    assert steps_of(train(folder, overrides={"total_steps": 2048}, resume=True)) == 2048


def test_a_stop_outlasts_an_interruption_but_not_an_extension(tiny, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("spite_train.run.loop.Run._result", mock.Mock(side_effect=KeyboardInterrupt))
        train(tiny("ppo"), out="run", callback=lambda progress: progress.step and progress.stop())
    assert steps_of(train("run", resume=True)) == 512
    assert steps_of(train("run", overrides={"total_steps": 1664}, resume=True)) == 1664


def test_a_metrics_name_is_no_formula_and_its_value_stays_a_number(tiny):
    folder = train(tiny(), callback=lambda progress: progress.metrics.update({"=1+1": -0.5}))
    assert rows_of(folder)[0]["'=1+1"] == "-0.5"
