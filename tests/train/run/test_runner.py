import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import spite_cli
import spite_train.run.loop
from paths import ROOT
from spite_agents import evaluate, load_agent
from spite_agents.models.format import Model
from spite_env import InputError, Rules
from spite_env.engine.generator import EVALUATION, VALIDATION
from spite_env.play.compiled import Greedy
from spite_env.play.single_agent import SingleAgentGames
from spite_train import train
from spite_train.config.loading import dump_config, load_config
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.metrics import Metrics
from spite_train.run.pool import Mixture, Pool


def rows_of(folder):
    with (folder / "metrics.csv").open() as file:
        return list(csv.DictReader(file))


def result_of(folder):
    return json.loads((folder / "result.json").read_text())


def weights_of(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.slow
def test_a_run_folder_tells_one_story(tiny, algorithm, capsys, curves):
    curves()
    folder = train(tiny(algorithm), out="my runs/é")
    result, rows = result_of(folder), rows_of(folder)
    assert load_config(folder) == load_config(tiny(algorithm)).resolved()
    assert int(rows[-1]["step"]) == result["steps"] >= 1536

    rates = {int(row["step"]): float(row["win_rate"]) for row in rows if row["win_rate"]}
    assert rates[result["best_step"]] == max(rates.values()) == result["validation_win_rate"]
    again = evaluate(folder, "greedy", games=8)
    assert (again.win_rate, again.draws) == (
        result["win_rate"],
        result["evaluations"]["greedy"]["draws"],
    )
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("win_rate")
    assert {event.step: event.value for event in logged} == rates
    with Image.open(folder / "learning_curve.png") as curve:
        assert curve.format == "PNG"
    shown = capsys.readouterr().err
    assert shown.count("against greedy: wins") == len(rates)
    assert "\x1b" not in shown


@pytest.mark.slow
def test_the_seed_fixes_the_result(tiny, algorithm):
    first, second, other = (
        train(tiny(algorithm), overrides={"seed": seed, "evaluation.keep": "last"})
        for seed in (1, 1, 2)
    )
    assert [first.name, second.name] == [algorithm, f"{algorithm}-2"]
    assert weights_of(first) == weights_of(second) != weights_of(other)
    timeless = [[row | {"seconds": 0} for row in rows_of(folder)] for folder in (first, second)]
    assert timeless[0] == timeless[1]


def test_the_best_model_is_picked_on_other_deals_than_it_is_reported_on(tiny, monkeypatch):
    calls, rates = [], iter([0.25, 0.75, 0.5, 0.5, 0.0])
    evaluate_each = spite_train.run.loop.evaluate_each

    class Scripted:
        def __init__(self, models, *args, **options):
            calls.append((options["stream"], models[0].model))
            self.real, self.win_rate = evaluate_each(models, *args, **options)[0], next(rates)

        def __getattr__(self, name):
            return getattr(self.real, name)

    monkeypatch.setattr(spite_train.run.loop, "evaluate_each", lambda *a, **k: [Scripted(*a, **k)])
    folder = train(tiny("ppo"))
    assert [stream for stream, _ in calls] == [VALIDATION] * 4 + [EVALUATION]
    assert result_of(folder)["best_step"] == 512
    assert calls[-1][1] is calls[1][1]
    np.testing.assert_equal(Model.load(folder).weights, calls[1][1].weights)


@pytest.mark.slow
def test_a_run_starts_from_an_earlier_one_under_other_rules(tiny, algorithm):
    first = train(tiny(algorithm), overrides={"evaluation.keep": "last"})
    changes = {"start_from": first, "env.rules": "malice", "env.opponent": ["random", "self"]}
    still = {f"{algorithm}.learning_rate": 1e-12, "total_steps": 1, "evaluation.keep": "last"}
    second = Model.load(train(tiny(algorithm), overrides=changes | still))
    assert second.rules == Rules.parse("malice")
    for name, array in Model.load(first).weights.items():
        np.testing.assert_allclose(second.weights[name], array, atol=1e-8)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("env.opponent=gredy", "did you mean 'greedy'"),
        ("evaluation.final_opponents=nobody", "unknown agent"),
        ("start_from=greedy", "no network"),
        (f"start_from={ROOT / 'tests/fixtures/ppo-model-v1'}", "set env.encoding"),
        ("device=cuda:99", "no cuda:99"),
    ],
)
def test_a_mistake_makes_no_folder(override, cause):
    with pytest.raises(InputError, match=cause):
        train("ppo", overrides=[override])
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_without_torch_td_trains_and_a_torch_network_names_the_extra(tiny):
    Path("tiny.yaml").write_text(dump_config(load_config(tiny("td"))))
    script = f"""
import runpy, sys
sys.modules.update(torch=None, stable_baselines3=None, sb3_contrib=None)
import spite_agents, spite_train
spite_train.train("tiny.yaml", out="td")
spite_agents.evaluate({str(ROOT / "tests/fixtures/ppo-model-v1")!r}, games=2)
sys.argv[1:] = ["ppo-relative"]
runpy.run_path({str(ROOT / "train/train_agent.py")!r}, run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert done.stderr.endswith('pip install "spite-env[train]"\n')
    assert Path("td/result.json").exists()
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "override",
    ["env.progress_reward=0.2", "env.draw_reward=0", "device=cuda", "env.opponent=greedy"],
)
def test_a_setting_without_effect_is_refused_with_the_way_out(tiny, override):
    key = "self_play" if "opponent" in override else override.partition("=")[0]
    with pytest.raises(InputError, match=f"{key} would have no effect") as refusal:
        train(tiny("td"), overrides=[override])
    way_out = str(refusal.value).rpartition("--set ")[2]
    assert not load_config(tiny("td"), [override, way_out]).idle_settings()


@pytest.mark.slow
def test_td_goes_on_after_a_round_without_an_afterstate(tiny):
    changes = ["td.games_per_round=1", "env.rules.payoff_size=1"]
    assert result_of(train(tiny("td"), overrides=changes))["steps"] >= 1536


def test_the_command_prints_the_folder(tiny, capsys):
    Path("tiny.yaml").write_text(dump_config(load_config(tiny())))
    spite_cli.main(["train", "tiny.yaml", "--set", "seed=3"])
    folder = Path(capsys.readouterr().out.strip())
    assert (folder, result_of(folder)["seed"]) == (Path("runs/tiny"), 3)


def test_the_pool_holds_the_latest_snapshots(tiny, monkeypatch):
    pools, opponent = [], Pool.opponent
    monkeypatch.setattr(Pool, "opponent", lambda *args: pools.append(args[1]) or opponent(*args))
    folder = train(tiny("ppo"), overrides={"evaluation.keep": "last"})
    assert [len(snapshots) for snapshots in pools] == [1, 2, 2, 2, 2, 2, 2]
    assert pools[-1][0] is pools[-2][1]
    np.testing.assert_equal(pools[-1][1].weights, Model.load(folder).weights)


def test_opponents_are_met_by_their_weights():
    config = load_config({"env": {"opponent": {"greedy": 1, "planner": 0, "self": 3}}})
    mixture = Pool(config, load_agent).opponent(
        [Model.load(ROOT / "tests/fixtures/ppo-model-v1")] * 2
    )
    assert [member.name for member in mixture.members] == ["greedy", "self", "self"]
    shares = np.bincount(mixture.pick(np.arange(40_000, dtype=np.uint64))) / 40_000
    np.testing.assert_allclose(shares, [0.25, 0.375, 0.375], atol=0.01)


def test_one_member_of_the_pool_plays_a_whole_game():
    class Noting(Greedy):
        def reply(self, games, rows):
            self.seeds = getattr(self, "seeds", set()) | set(games.records["seed"][rows].tolist())
            super().reply(games, rows)

    members = [Noting(), Noting()]
    batch = SingleAgentGames(64, {"opponent": Mixture(members, [1, 1])})
    batch.reset(batch.games.all_rows, batch.games.row_seeds(0), None)
    for _ in range(20):
        batch.step(batch.games.all_rows, batch.time_step().masks.argmax(1))
    assert not members[0].seeds & members[1].seeds
    assert min(len(member.seeds) for member in members) > 16


def test_a_row_of_metrics_holds_means():
    metrics = Metrics()
    metrics.note({"loss": 1})
    metrics.note({"loss": 2, "rare": 5})
    metrics.close_row(123_456_789, 1.5)
    metrics.close_row(123_456_790, 2)
    assert metrics.to_csv() == "step,seconds,loss,rare\n123456789,1.5,1.5,5\n123456790,2,,\n"


def test_tensorboard_reads_long_names_and_large_values():
    name = "é" * 200
    Path("events.out.tfevents.1").write_bytes(
        Metrics([{"step": 10**12, "seconds": 2, name: 1e300}]).to_events(0, 5.0)
    )
    (event,) = EventAccumulator(".").Reload().Scalars(name)
    assert (event.step, event.wall_time, event.value) == (10**12, 7.0, pytest.approx(3.4e38))


def test_a_run_stopped_in_the_first_release_goes_on():
    folder = Path(shutil.copytree(ROOT / "tests/fixtures/run-v1", "old"))
    saved, rows = Checkpoint.load(folder / "checkpoint.safetensors"), rows_of(folder)
    assert (saved.steps, len(saved.snapshots)) == (640, 1)
    assert load_agent(folder).rules == Rules(payoff_size=5)
    assert train(folder, resume=True) == folder
    assert rows_of(folder)[len(rows) - 1].items() >= rows[-1].items()
    assert result_of(folder)["steps"] == 1536


def test_a_config_of_the_first_release_opens():
    config = load_config(ROOT / "tests/fixtures/config-v1.yaml")
    assert config.env.rules == Rules.parse("malice,payoff_size=10")
    assert config.env.weights == {"planner": 1, "self": 3}
    assert (config.ppo.net_arch, config.evaluation.keep) == ((32, 16), "last")
