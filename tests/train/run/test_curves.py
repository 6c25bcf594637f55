"""A run's learning curve as a table and as pictures."""

import io
import json
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from matplotlib.layout_engine import ConstrainedLayoutEngine

from spite_train import train
from spite_train.algorithms.catalog import Config
from spite_train.run import figures
from spite_train.run.curve import draw_curve
from spite_train.run.curve_table import COLUMNS, run_name
from spite_train.run.labels import numbered_if_alike, shortened
from spite_train.run.metrics import Metrics, read_evaluations
from train.made_up_curves import made_up, texts_in


def test_the_table_has_each_evaluation_against_each_opponent(tiny):
    folder = train(tiny(), out="mine", overrides={"evaluation.opponents": ["greedy", "planner"]})
    table = pd.read_csv(folder / "learning_curve.csv")
    metrics = pd.read_csv(folder / "metrics.csv").dropna(subset="win_rate")
    about = table[["run", "algorithm", "rules", "seed", "games"]].drop_duplicates()
    assert about.to_numpy().tolist() == [["mine", "td", "standard,payoff_size=5", 0, 8]]
    assert len(table) == 2 * len(metrics) == 8
    for spec, name in ("greedy", "greedy"), ("planner", "planner-v1"):
        own = table[table.opponent == name]
        assert list(own.due_step) == [0, 512, 1024, 1536]
        for column in "step", "seconds", "win_rate", "ci95_low", "ci95_high", "draw_rate":
            source = column if column in ("step", "seconds") else f"{column}/{spec}"
            assert list(own[column]) == list(metrics[source])


def test_an_extended_run_keeps_its_earlier_curve(tiny, curves):
    curves()
    folder = train(tiny(), out="mine", overrides={"total_steps": 1})
    before = {path.name: path.read_bytes() for path in folder.glob("learning_curve.*")}
    assert len(before) == 3 and "wins against greedy" in texts_in(before["learning_curve.svg"])
    train(folder, resume=True, overrides={"total_steps": 200})
    (earlier,) = (folder / "earlier").iterdir()
    for name, content in before.items():
        assert (earlier / name).read_bytes() == content != (folder / name).read_bytes()


@pytest.mark.parametrize("suffix", ["csv", "png", "svg"])
def test_a_file_that_cannot_be_written_costs_no_other(tiny, suffix):
    def block(progress):
        Path(f"mine/learning_curve.{suffix}").mkdir(exist_ok=True)

    with pytest.warns(UserWarning, match=rf"could not write.*learning_curve\.{suffix}"):
        folder = train(tiny(), out="mine", callback=block)
    assert sum(path.is_file() for path in folder.glob("learning_curve.*")) == 2
    assert json.loads((folder / "result.json").read_text())["steps"] >= 1536


def test_an_evaluation_is_filed_under_the_step_at_which_it_fell_due():
    schedule = {"total_steps": 1000, "evaluation": {"every": 400, "early": 2}}
    curve = made_up([0, 130, 200, 470, 810, 1210], **schedule)
    assert list(pd.read_csv(io.StringIO(curve.to_csv())).due_step) == [0, 100, 200, 400, 800, 1000]


def test_no_key_of_a_config_has_a_columns_name_and_another_meaning():
    assert Config.model_fields.keys() & {"setting", *COLUMNS} == {"algorithm", "seed"}


def test_a_name_like_a_formula_stays_text_and_its_metrics_are_read_back():
    curve = made_up(**{"env.opponent": "=a;=b"})
    assert set(pd.read_csv(io.StringIO(curve.to_csv())).opponent) == {"'=a;'=b"}
    assert read_evaluations(Metrics(curve.evaluations).to_csv(), ["=a;=b"]) == curve.evaluations


def test_a_run_is_named_without_the_path_to_it():
    assert run_name(Path()) == Path.cwd().name
    assert run_name(Path("sweeps/td/base/seed-3").absolute()) == "base/seed-3"


def test_the_picture_says_what_was_trained():
    opponents = {"$a$ & <b>": 3, "self": 1}
    changes = {"env.opponent": opponents, "env.rules": "malice", "td.reuse": 7, "seed": 4}
    assert {
        "TD, malice rules, seed 4",
        "trained against $a$ & <b> (75%), self (25%)",
        "reuse=7.0",
        "wins against $a$ & <b>",
        "the model kept (step 100)",
    } <= set(texts_in(draw_curve(made_up(**changes), 100)[".svg"]))


def test_the_same_data_give_the_same_bytes_and_the_users_style_is_left_alone(monkeypatch):
    first = draw_curve(made_up(), 0)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")  # Which matplotlib would take for the date.
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        assert draw_curve(made_up(), 0) == first
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_both_pictures_come_of_one_layout(monkeypatch):
    execute, layouts = ConstrainedLayoutEngine.execute, []
    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", lambda *x: layouts.append(execute(*x)))
    assert len(draw_curve(made_up(), 0)) == 2 and len(layouts) == 1


def test_another_font_stands_in_where_ours_lacks_a_character():
    only_in_stix, in_no_font = "\N{SCRIPT SMALL G}", "\U0010fffd"
    with figures.our_style(["a", only_in_stix, in_no_font]) as boxes:
        assert boxes == {in_no_font} and len(matplotlib.rcParams["font.family"]) > 2


@pytest.mark.parametrize("place", range(0, 100, 7))
def test_shortening_keeps_the_place_where_texts_differ(place):
    texts = [f"{'x' * place}{mark}{'y' * (99 - place)}" for mark in "AB"]
    first, second, other = shortened([*texts, "other"], 40)
    assert "A" in first and "B" in second and other == "other"
    assert len(first) <= 40


def test_labels_are_numbered_only_if_some_look_alike():
    assert numbered_if_alike(["日", "本"], boxes="") == ["日", "本"]
    assert numbered_if_alike(["日", "本", "a"], boxes="日本") == ["#1 日", "#2 本", "#3 a"]


def test_the_caption_names_what_is_off_the_algorithms_own_defaults():
    def caption(**changes):
        texts = texts_in(draw_curve(made_up(algorithm="ppo", **changes), 100)[".svg"])
        return [each for each in texts if "=" in each]

    assert caption() == []
    assert caption(**{"env.progress_reward": 0}) == ["progress_reward=0.0"]


def test_a_run_that_fails_leaves_its_curve_so_far(tiny):
    def fail(progress):
        assert progress.step < 1024, "enough"

    with pytest.raises(AssertionError, match="enough"):
        train(tiny(), out="mine", callback=fail)
    assert list(pd.read_csv("mine/learning_curve.csv").due_step) == [0, 512, 1024]
