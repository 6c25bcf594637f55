import base64
import json
from pathlib import Path

import pandas
import pytest

from paths import FIXTURES
from spite_agents import Evaluation, compare, evaluate, review
from spite_env import InputError


@pytest.fixture
def result():
    return evaluate("greedy", "random", rules="malice", games=6, seed=2**64 - 1, max_actions=150)


def test_it_comes_back_whole(result):
    result.save("a.json")
    loaded = Evaluation.load("a.json")
    assert loaded == result and loaded.episode(5) == result.episode(5)
    assert compare(loaded, result).difference == 0


def test_version_1_opens():
    loaded = Evaluation.load(FIXTURES / "saved-evaluation-v1.json")
    assert loaded == evaluate("greedy", "random", rules="malice", games=4, seed=1)


def with_actions(change):
    def damage(content):
        actions = change(base64.b64decode(content["actions"][1]))
        content["actions"][1] = base64.b64encode(actions).decode()

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.update(version=2), "version 2"),
        (lambda content: content.pop("rules"), "lacks 'rules'"),
        (lambda content: content.pop("actions"), "only a summary"),
        (lambda content: content["seeds"].pop(), "the seeds and the actions of 6 games"),
        (lambda content: content.update(wins=99), "do not give the wins"),
        (lambda content: content["actions"].__setitem__(2, "?"), "game 2 are not base64"),
        (with_actions(lambda actions: actions[:-1]), "game 1 stops before its end"),
        (with_actions(lambda actions: b"\xff" + actions[1:]), "game 1, step 0: action 255"),
        (with_actions(lambda actions: actions * 200), "game 1 has more actions than"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(result, damage, message):
    result.save("a.json")
    content = json.loads(Path("a.json").read_text())
    damage(content)
    Path("a.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=rf"a\.json: .*{message}"):
        Evaluation.load("a.json")


def test_a_name_in_a_file_runs_no_code_unasked():
    evaluate("my_agents:lowest", games=2, max_actions=10).save("a.json")
    with pytest.raises(InputError, match="loading that runs code"):
        review(Evaluation.load("a.json"))
    assert review(Evaluation.load("a.json"), trust_code=True).evaluation.games == 2


def test_records_make_a_flat_frame(result):
    frame = pandas.DataFrame(result.to_columns())
    assert len(frame) == 6 and all(dtype.kind in "iub" for dtype in frame.dtypes)
    assert frame["agent_payoff_left"].tolist() == result.records["agent"]["payoff_left"].tolist()
    assert frame["seed"].tolist() == [result.episode(game).seed for game in frame["game"]]
