"""Whatever stops a run, it loses nothing that it had saved."""

import csv
import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.distributions import Distribution

import spite_agents
from paths import FIXTURES, ROOT
from spite_agents import evaluate, load_agent
from spite_agents.models.format import Model, read_arrays
from spite_env import InputError
from spite_train import make_sb3_vec_env, train
from spite_train.algorithms.catalog import algorithm_class
from spite_train.config.loading import dump_config, load_config
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.dependencies import OPPONENT, Dependency
from spite_train.run.interrupts import Interrupted
from spite_train.run.lock import locked
from spite_train.run.manifest import Manifest

pytestmark = pytest.mark.slow

RUN = Path("run")
CHECKPOINT = RUN / "checkpoint.safetensors"


def files():
    return {path: path.read_bytes() for path in RUN.rglob("*") if path.is_file()}


def logged_steps():
    with (RUN / "metrics.csv").open() as file:
        steps = [int(row["step"]) for row in csv.DictReader(file)]
    events = EventAccumulator(str(RUN / "tensorboard"), purge_orphaned_data=False).Reload()
    assert steps == sorted(set(steps)) == [0, *(event.step for event in events.Scalars("loss"))]
    return steps


@pytest.fixture
def upset(monkeypatch):
    """Has `action(algorithm, metrics)` called once, after the iteration that passes a step."""

    def arrange(name, step, action):
        kind, pending = algorithm_class(name), [action]
        learn = kind.learn

        def learn_and_act(self):
            metrics = learn(self)
            if self.steps >= step and pending:
                pending.pop()(self, metrics)
            return metrics

        monkeypatch.setattr(kind, "learn", learn_and_act)

    return arrange


@pytest.fixture
def stop(tiny, upset):
    def stopped_run(name="td", *numbers, out=RUN, **overrides):
        upset(name, 600, lambda *_: [signal.raise_signal(n) for n in numbers or [signal.SIGTERM]])
        with pytest.raises(Interrupted, match=r"spite train \S+ --resume") as caught:
            train(tiny(name), out=out, overrides=overrides)
        return caught.value

    return stopped_run


def test_a_resumed_run_has_all_that_the_stopped_one_had(stop, algorithm, monkeypatch):
    assert stop(algorithm).exit_code == 128 + signal.SIGTERM
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    before, steps = Checkpoint.load(CHECKPOINT), logged_steps()
    assert before.steps == steps[-1] >= 600

    saves, save = [], Checkpoint.save

    def save_and_keep(self, path):
        save(self, path)
        saves.append(Checkpoint.load(path))

    monkeypatch.setattr(Checkpoint, "save", save_and_keep)
    train(RUN, resume=True)
    np.testing.assert_equal(saves[0].algorithm, before.algorithm)
    assert len(before.snapshots) == 2
    for restored, original in zip(saves[0].snapshots, before.snapshots, strict=True):
        np.testing.assert_equal(restored.weights, original.weights)
    assert logged_steps()[: len(steps)] == steps
    last, following = saves[-1].metrics.rows[len(steps) - 1 : len(steps) + 1]
    assert following["learning_rate"] < last["learning_rate"]


def test_a_second_ctrl_c_stops_at_once(stop):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert stop("ppo", signal.SIGINT, signal.SIGINT).exit_code == 130
    finally:
        signal.signal(signal.SIGINT, handler)
    assert Checkpoint.load(CHECKPOINT).steps == 512


def test_resume_finds_its_own_among_the_default_folders(stop, tiny):
    stop(out=None, seed=1)
    stop(out=None, seed=2)
    assert train(tiny(), overrides={"seed": 1}, resume=True) == Path("runs/td")
    assert not Path("runs/td-2/result.json").exists()


def test_resume_needs_no_longer_the_model_that_it_started_from(stop, tiny):
    first = train(tiny())
    stop(start_from=first)
    shutil.rmtree(first)
    assert (train(RUN, resume=True) / "result.json").exists()


def test_each_seed_of_a_job_array_gets_a_folder_and_finds_it_again(tiny):
    def job(seed):
        return train(tiny(), overrides={"seed": seed, "total_steps": 1}, resume=True).name

    assert [job(1), job(2), job(1)] == ["td", "td-2", "td"]
    shutil.rmtree("runs/td")
    assert job(2) == "td-2"


@pytest.mark.parametrize("resume", [False, True])
def test_a_model_without_its_checkpoint_is_never_replaced(resume):
    shutil.copytree(Path(spite_agents.__file__).parent / "weights/champion-v2/standard", RUN)
    before = files()
    with pytest.raises(InputError, match="start_from=run") as caught:
        train(RUN, out=RUN, resume=resume)
    assert files() == before and "--resume" not in str(caught.value)


def test_a_resumed_run_meets_its_first_opponent_from_anywhere(stop, tiny, monkeypatch):
    train(tiny(), out="rival", overrides={"total_steps": 1})
    stop(**{"env.opponent": {"rival": 1, "self": 1}})
    twin = Path(shutil.copytree(RUN, "elsewhere/run")).absolute()
    load_agent("champion").model.save("rival")
    result = json.loads((train(RUN, resume=True) / "result.json").read_text())
    monkeypatch.chdir("elsewhere")
    again = json.loads((train(twin, resume=True) / "result.json").read_text())
    assert result["evaluations"] == again["evaluations"]


def test_a_zip_is_kept_and_the_users_config_refuses_a_changed_one(stop, tiny):
    changes = {"env.opponent": ["rival.zip", "self"]}
    envs = make_sb3_vec_env(1, rules="standard,payoff_size=5")
    MaskablePPO("MlpPolicy", envs, seed=1).save("rival.zip")
    first = Path("rival.zip").read_bytes()
    stop(**changes)
    MaskablePPO("MlpPolicy", envs, seed=2).save("rival.zip")
    with pytest.raises(InputError, match=r"rival\.zip has changed.*spite train \./run --resume"):
        train(tiny(), out=RUN, overrides=changes, resume=True)
    assert (train(RUN, resume=True) / "agents/0/agent.zip").read_bytes() == first


def test_kept_agents_of_format_1_open():
    agent = (
        Manifest(FIXTURES / "kept-agents-v1").copy(Dependency(OPPONENT, "runs/gone")).agent(False)
    )
    assert (agent.name, agent.model.architecture["first_layer"]) == ("runs/gone", 8)


@pytest.mark.skipif(os.name == "nt", reason="it needs sparse files")
def test_a_checkpoint_of_over_a_gibibyte_is_read():
    size = (1 << 30) + 8
    header = json.dumps({"big": {"dtype": "U8", "shape": [size], "data_offsets": [0, size]}})
    Path("big").write_bytes(len(header).to_bytes(8, "little") + header.encode())
    os.truncate("big", 8 + len(header) + size)
    assert read_arrays("big")["big"].size == size


@pytest.mark.skipif(os.name == "nt", reason="it has no flock")
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_still_keeps_a_second_process_out(stop, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    monkeypatch.setattr("spite_train.run.lock.LEASE_SECONDS", 1.0)
    stop()
    with locked(RUN):
        left_by_a_kill = (RUN / ".lease").read_text().replace(socket.gethostname(), "another-node")
        with ThreadPoolExecutor() as other, pytest.raises(InputError, match="another process"):
            other.submit(train, RUN, resume=True).result()
    (RUN / ".lease").write_text(left_by_a_kill)
    assert (train(RUN, resume=True) / "result.json").exists()


@pytest.mark.parametrize("name", ["metrics.csv", "learning_curve.png", "model.safetensors"])
@pytest.mark.parametrize("refusals", [1, 99])
def test_a_file_that_a_viewer_holds_open_stops_no_training(tiny, monkeypatch, name, refusals):
    replace, left = Path.replace, iter(range(refusals))
    monkeypatch.setattr("spite_train.run.loop.DRAWING_SECONDS", 0)

    def as_on_windows(self, target):
        if target.name == name and target.exists() and next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.warns(UserWarning, match=f"{name}|metrics-final"):
        patch.setattr(Path, "replace", as_on_windows)
        if (name, refusals) == ("model.safetensors", 99):  # A stale model must not look finished.
            with pytest.raises(OSError, match="--resume"):
                train(tiny(), out=RUN)
        else:
            train(tiny(), out=RUN)
    saved = Checkpoint.load(train(RUN, resume=True) / CHECKPOINT.name)
    np.testing.assert_equal(Model.load(RUN).weights, saved.best.weights)
    assert saved.metrics.to_csv() in [path.read_text() for path in RUN.glob("metrics*.csv")]


@pytest.mark.skipif(os.name == "nt", reason="it has no SIGHUP")
def test_a_closed_terminal_leaves_a_checkpoint(stop):
    handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        assert stop("td", signal.SIGHUP, signal.SIGHUP).exit_code == 128 + signal.SIGHUP
    finally:
        signal.signal(signal.SIGHUP, handler)
    assert Checkpoint.load(CHECKPOINT).steps >= 600


def test_a_run_outlives_its_reader_and_a_notebooks_backend(tiny):
    Path("tiny.yaml").write_text(
        dump_config(load_config(tiny(), {"env.opponent": ["champion", "self"]}))
    )
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "spite_cli", "train", "tiny.yaml", "--out", RUN]
    environment = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=writer, env=environment)
    os.close(writer)
    assert (done.returncode, done.stdout.strip()) == (0, b"run")
    assert (RUN / "learning_curve.png").exists()


def test_a_finished_run_is_never_touched(tiny):
    train(tiny(), out=RUN, resume=True)
    before = files()
    with pytest.raises(InputError, match="finished run"):
        train(tiny(), out=RUN)
    assert train(tiny(), out=RUN, resume=True) == RUN
    assert files() == before


@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_of_other_things_is_refused(tiny, resume):
    RUN.mkdir()
    (RUN / "model.json").write_text("mine")
    for out in RUN, RUN / "model.json":
        with pytest.raises(InputError, match="not a run folder"):
            train(tiny(), out=out, resume=resume)
    assert files() == {RUN / "model.json": b"mine"}


def test_a_second_process_and_a_changed_config_are_refused(stop, tiny):
    stop()
    before = files()
    with locked(RUN), pytest.raises(InputError, match="another proc"):
        train(RUN, resume=True)
    with pytest.raises(InputError, match="--resume"):
        train(tiny(), out=RUN)
    with pytest.raises(InputError, match=r"env\.rules\.payoff_size was 5 and is now 6"):
        train(RUN, overrides=["env.rules.payoff_size=6"], resume=True)
    assert files() == before

    config = RUN / "config.yaml"
    config.write_text(config.read_text().replace("\nseed: 0", "\nseed: 1"))
    with pytest.raises(InputError, match="seed was 0 and is now 1"):
        train(RUN, resume=True)
    config.write_bytes(before[config])
    assert (train(RUN, overrides=["threads=2"], resume=True) / "result.json").exists()


def test_a_damaged_or_missing_checkpoint_is_refused(stop):
    stop()
    whole = CHECKPOINT.read_bytes()
    for content in b"", whole[:-9], whole[:-99] + bytes([whole[-99] ^ 1]) + whole[-98:], None:
        CHECKPOINT.unlink() if content is None else CHECKPOINT.write_bytes(content)
        before = files()
        with pytest.raises(InputError, match=r"(damaged|missing).*start_from=run"):
            train(RUN, resume=True)
        assert files() == before


@pytest.mark.filterwarnings("ignore:could not write")
@pytest.mark.parametrize("writes", range(12))
def test_the_disk_may_fill_at_any_write(tiny, monkeypatch, writes):
    room = iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match=r"cannot write run.*No space left.*--(resume|out)"):
            train(tiny(), out=RUN)
    assert not list(RUN.rglob("*.partial"))
    train(tiny(), out=RUN, resume=True)
    assert logged_steps()[-1] >= 1536


def test_a_folder_that_cannot_be_made_is_named(tiny):
    Path("runs").write_text("a file")
    for out in None, "runs/mine":
        with pytest.raises(OSError, match=r"cannot write runs.*another --out"):
            train(tiny(), out=out)


@pytest.mark.parametrize(
    ("part", "validates"), [("loss", True), ("weights", True), ("weights", False)]
)
@pytest.mark.filterwarnings("error:invalid value encountered in cast")
def test_nan_stops_the_run_and_keeps_the_last_good_model(
    tiny, algorithm, upset, request, part, validates
):
    # Any use of torch.compile turns these checks off for the whole process.
    Distribution.set_default_validate_args(validates)
    request.addfinalizer(lambda: Distribution.set_default_validate_args(True))

    def poison(learner, metrics):
        if part == "loss":
            metrics["loss"] = float("nan")
        else:
            state = learner.state().items()
            learner.restore({k: v * np.nan if v.dtype == np.float32 else v for k, v in state})

    upset(algorithm, 600, poison)
    with pytest.raises(InputError, match=r"diverged.*last good model is kept in run"):
        train(tiny(algorithm), out=RUN)
    assert all(np.isfinite(array).all() for array in Model.load(RUN).weights.values())
    assert all(np.isfinite(array).all() for array in Checkpoint.load(CHECKPOINT).algorithm.values())
    assert evaluate(RUN, games=2).games == 2


def test_a_diverged_run_that_makes_no_steps_stops_at_once(tiny, monkeypatch):
    def spoil(learner):
        assert all(np.isfinite(array).all() for array in learner.state().values()), "it went on"
        state = learner.state().items()
        learner.restore({k: v * np.nan if v.dtype == np.float32 else v for k, v in state})
        return {}

    monkeypatch.setattr(algorithm_class("td"), "learn", spoil)
    with pytest.raises(InputError, match="diverged"):
        train(tiny(), out=RUN)


@pytest.mark.parametrize("batch_size", [64, 128])
def test_an_absurd_learning_rate_stops_the_run(tiny, batch_size):
    changes = {"ppo.learning_rate": 1e30, "ppo.batch_size": batch_size}
    with pytest.raises(InputError, match="diverged"):
        train(tiny("ppo"), out=RUN, overrides=changes)
    assert evaluate(RUN, games=2).games == 2


@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
def test_real_kills():
    script = ROOT / "benchmarks" / "robustness" / "kills.py"
    command = [sys.executable, script, "--kills", "3", "--runs", "td"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 kills" in done.stdout
