import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spite_env import InputError, Rules
from spite_train.config.loading import load_config
from spite_train.sweeps.plan import plan

BASE = load_config({"algorithm": "td", "seed": 7})


def folders(grid, seeds=1):
    return [str(name) for setting in plan(BASE, grid, seeds) for name in setting.runs]


def first(setting):
    return next(iter(setting.runs.values()))


def test_every_point_gets_every_seed_counted_from_the_configs():
    grid = {"td.learning_rate": [0.1, 0.2], "env.rules": ["standard", "malice"]}
    runs = {str(name): run for each in plan(BASE, grid, 2) for name, run in each.runs.items()}
    assert len(runs) == 8
    run = runs["env.rules=malice,td.learning_rate=0.2/seed-8"]
    assert (run.env.rules, run.td.learning_rate, run.seed) == (Rules.parse("malice"), 0.2, 8)
    assert folders(None) == ["base/seed-7"]


@pytest.mark.parametrize(
    "grid",
    [
        ["total_steps=1000,2000"],
        ["total_steps = 1e3, 2_000"],
        ["total_steps=[1000, 2000]"],
        ["total_steps=1000,2000,"],
        {"total_steps": range(1000, 3000, 1000)},
        {"total_steps": np.array([1e3, 2e3])},
    ],
)
def test_each_spelling_of_a_grid_finds_the_same_folders(grid):
    assert folders(grid) == ["total_steps=1000/seed-7", "total_steps=2000/seed-7"]


def test_values_may_be_lists_or_hold_commas():
    for text in "ppo.net_arch=[8],[8,8]", "ppo.net_arch=[[8],[8,8]]":
        found = plan(load_config({}), [text], 1)
        assert [first(each).ppo.net_arch for each in found] == [(8,), (8, 8)]
    found = plan(BASE, ["env.rules=malice,'malice,payoff_size=3'"], 1)
    assert [first(each).env.rules.payoff_size for each in found] == [20, 3]


def test_any_value_gets_a_plain_folder_of_its_own():
    specs = ["../up", "..\\up", "runs/A", "runs/a", "é:f", "x" * 300, "x" * 301, "dot."]
    names = [name.removesuffix("/seed-7") for name in folders({"env.opponent": specs})]
    assert len({name.lower() for name in names}) == len(specs)
    for name in names:
        assert (
            name.isascii() and len(name) < 100 and not set(name) & set("/\\:") and name[-1] != "."
        )


@pytest.mark.parametrize(
    ("grid", "seeds", "message"),
    [
        (["td.lerning_rate=1,2"], 1, "did you mean 'learning_rate'"),
        (["td.learning_rate=0.1,-1"], 1, "greater than 0"),
        (["td.learning_rate=0,001"], 1, "comma"),
        (["td.learning_rate"], 1, "KEY=VALUE,VALUE"),
        (["td.learning_rate="], 1, "no values"),
        (["td.reuse=1", "td.reuse=2"], 1, "twice"),
        (["env.rules=malice,Malice"], 1, "same config twice"),
        (["seed=1,2"], 1, "number of seeds"),
        ({"env.rules": "malice"}, 1, "list of values"),
        ("td.reuse=1,2", 1, "must be a mapping"),
        ({"total_steps": range(1, 10**15)}, 1, "over the limit"),
        (None, 0, "seeds must be"),
    ],
)
def test_mistakes_are_named(grid, seeds, message):
    with pytest.raises(InputError, match=message):
        plan(BASE, grid, seeds)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["td.reuse", "env.opponent", "env", ""]), st.text("01.,[]{}:'e &*a\n#-"))
def test_any_text_is_planned_or_refused(key, values):
    try:
        names = folders([f"{key}={values}"])
    except InputError:
        return
    assert len(set(names)) == len(names) > 0


def test_defaults_that_follow_from_other_keys_follow_the_grid():
    (setting,) = plan(BASE, {"env.opponent": ["random"], "total_steps": [50]}, 1)
    evaluation = first(setting).resolved().evaluation
    assert (evaluation.opponents, evaluation.every) == (("random",), 5)


def test_brackets_make_one_value_where_the_key_takes_a_list():
    (setting,) = plan(load_config({}), ["ppo.net_arch=[128,64]"], 1)
    assert first(setting).ppo.net_arch == (128, 64)
    with pytest.raises(InputError, match=r"write \[\[greedy,random\]\]"):
        folders(["env.opponent=[greedy,random]"])


def test_a_grid_over_the_base_changes_the_rules():
    found = plan(BASE, ["env.rules.base=standard,malice"], 1)
    assert [str(first(each).env.rules) for each in found] == ["standard", "malice"]
