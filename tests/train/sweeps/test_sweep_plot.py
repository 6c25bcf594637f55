"""The legend of a sweep's picture, and its table of curves, for made-up results."""

import io
import itertools

import pandas as pd
import pytest

from spite_train.run import figures
from spite_train.sweeps.curves import Setting, as_csv
from spite_train.sweeps.plot import draw_sweep
from spite_train.sweeps.summary import SweepRow
from train.made_up_curves import made_up, texts_in

AWKWARD = ["_under", "$a$ & <b>", "日本語", "中国語", "соперник", "W" * 200, "a\nb\0", "1"]


def settings_of(grid, opponent="greedy"):
    rest = {"seeds": 2, "ci95": (0.2, 0.8), "loss_rate": 0, "draw_rate": 0, "games": 10}
    rest |= {"opponent": opponent, "win_rates": [0.4, 0.6], "fingerprints": {}}
    curves = [made_up(seed=seed, **{"env.opponent": opponent}) for seed in range(2)]
    return [
        Setting(values, [SweepRow(values=values, win_rate=0.5 + n / 100, **rest)], curves)
        for n, values in enumerate(grid)
    ]


@pytest.fixture
def legend_of(monkeypatch):
    """Also checks that the legend lies within the picture, and covers nothing."""

    def as_files(figure, write=figures.as_files):
        files = write(figure)
        figure.draw_without_rendering()  # As the PNG has it.
        (legend,) = figure.subfigs[0].legends
        boxes = [each.get_tightbbox() for each in (legend, *figure.axes)]
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
        labels = [text.get_text() for text in legend.texts]
        assert {line for x in labels for line in x.split("\n")} <= set(texts_in(files[".svg"]))
        return labels

    monkeypatch.setattr(figures, "as_files", as_files)
    return draw_sweep


def test_the_best_twenty_are_drawn_and_all_are_in_the_table(legend_of):
    settings = settings_of({"td.reuse": n} for n in range(23))
    assert legend_of(settings) == [f"td.reuse={n}" for n in range(22, 2, -1)]
    assert set(pd.read_csv(io.StringIO(as_csv(settings)))["td.reuse"]) == set(range(23))


def test_a_sweep_without_a_grid_or_curves_has_a_legend(legend_of):
    assert legend_of([settings_of([{}])[0]._replace(curves=[])]) == ["base"]


def test_awkward_names_are_shown_as_they_are_and_told_apart(legend_of, recwarn):
    labels = legend_of(settings_of({"start_from": name} for name in [*AWKWARD, 1]))[::-1]
    assert labels[:5] == [f"#{n} start_from={x}" for n, x in enumerate(AWKWARD[:5], 1)]
    assert len(set(labels)) == 9 and not recwarn


def test_long_names_that_differ_in_two_places_get_no_label_twice(legend_of):
    names = [f"{'x' * 50}{a}{'y' * 50}{b}{'z' * 50}" for a in "AB" for b in "CD"]
    assert len(set(legend_of(settings_of({"start_from": x, "td.reuse": 1} for x in names)))) == 4


def test_opponents_that_differ_are_named_once(legend_of):
    settings = settings_of([{"env.opponent": "greedy"}])
    settings += settings_of([{"env.opponent": "planner"}], "planner-v1")
    assert legend_of(settings) == [
        "env.opponent=greedy",
        "env.opponent=planner, against planner-v1",
    ]


def test_the_grids_keys_are_columns_once_and_their_values_keep_their_kind():
    values = {"algorithm": "TD", "env.draw_reward": -0.5, "start_from": "=1+1"}
    header, first, *_ = as_csv(settings_of([values])).splitlines()
    assert header.startswith("setting,env.draw_reward,start_from,run,algorithm,rules,")
    assert ",-0.5,'=1+1,mine,td," in first
