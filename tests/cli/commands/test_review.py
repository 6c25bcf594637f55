import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from paths import FIXTURES
from spite_agents import evaluate, review
from spite_env import Episode

pytestmark = pytest.mark.slow

TERMS = "--games", 4, "--seed", 1


@pytest.fixture(autouse=True)
def few_examples(monkeypatch):
    monkeypatch.setattr("spite_agents.analysis.review.examples.TRIES", 1)


def test_the_report_has_each_kinds_figures_and_commands_that_open_its_examples(spite):
    out = spite("review", "greedy", *TERMS, "--examples", "my examples", "--html", "r.html").out
    found, text = review("greedy", games=4, seed=1), " ".join(out.split())
    for kind in (kind for kind in found.kinds if kind.per_game):
        assert f"{kind.name} {kind.per_game:.2f} {100 * kind.gain:+.1f}" in text
        assert f"{kind.name}: {kind.explanation}" in text
    assert "need not add up" in text and Path("r.html").stat().st_size > 10_000
    assert all(len(line) <= 80 for line in out.splitlines() if "spite replay" not in line)
    examples = [(kind.name, example) for kind in found.kinds for example in kind.examples]
    commands = re.findall(r"^ +spite (replay .*)", out, re.M)
    assert examples
    for (name, example), command in zip(examples, commands, strict=True):
        shown = " ".join(spite(*shlex.split(command)).out.split())
        assert f"A mistake, {name}" in shown and f"{100 * example.cost:.1f} points" in shown


def test_draws_and_games_cut_short_are_told_for_the_agent_and_for_the_judge(spite):
    terms = {"opponent": "staller", "games": 20, "max_actions": 140}
    words = "review", "planner", "--opponent", "staller", "--games", 20, "--max-actions", 140
    text, records = " ".join(spite(*words).out.split()), json.loads(spite(*words, "--json").out)
    in_short = re.sub(r" (wins|losses|draws|cut short)", "", repr(review("planner", **terms)))
    for name, key in ("planner", "evaluation"), ("champion", "judge_evaluation"):
        result = evaluate(name, **terms)
        assert result.draws > result.truncated > 0
        told = (
            rf"{result.wins} wins?, {result.losses} loss(es)?, {result.draws} draws, "
            rf"{result.truncated} of them cut short at 140 actions"
        )
        assert re.search(told, text)
        assert f"{result.wins}, {result.losses}, {result.draws} ({result.truncated})" in in_short
        assert records[key] == json.loads(json.dumps(result.to_dict()))


def test_a_saved_evaluation_is_reviewed_as_its_agent_would_be(spite):
    spite("eval", "planner", *TERMS, "--save", "saved.json")
    first = json.loads(spite("review", "saved.json", "--json").out)
    assert first == json.loads(spite("review", "planner", *TERMS, "--json").out)
    assert "has seed 1, not 0" in spite("review", "saved.json", "--seed", 0, status=2).err
    assert "also read" in spite("review", "saved.json", "--html", "saved.json", status=2).err


def test_a_failing_agent_is_named_and_its_game_is_saved(spite):
    err = spite("review", "my_agents:raises", *TERMS, status=2).err
    assert "my_agents:raises failed at step" in err and "KeyError" in err
    assert "my_agents:raises" in Episode.load(re.search(r"replay (\S+)", err)[1]).players


def test_ctrl_c_stops_it_and_leaves_nothing(spite):
    Path("impatient.py").write_text("def act(*_): raise KeyboardInterrupt")
    spite("review", "impatient:act", *TERMS, "--html", "r.html", status=130)
    assert not Path("r.html").exists() and not Path("review-examples").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval run --save run/model.json", "also read"),
        ("eval greedy --opponent run --save run/model.json", "also read"),
        ("review greedy --judge run --html run/model.safetensors", "also read"),
        ("replay game.json --agent run --step 1 --position run/model.json", "also read"),
        ("eval greedy --save results.eval", "read as an agent"),
    ],
)
def test_an_output_that_would_harm_a_model_or_not_be_read_back_is_refused(spite, line, message):
    shutil.copytree(FIXTURES / "value-model-v1", "run")
    shutil.copy(FIXTURES / "episode-v1.json", "game.json")
    assert message in spite(*line.split(), status=2).err


def test_a_ctrl_c_that_a_compilers_callback_drops_still_counts(spite):
    Path("compiling.py").write_text(
        "import ctypes\n"
        "def pressed(): raise KeyboardInterrupt\n"
        "def act(*_):\n"
        "    ctypes.CFUNCTYPE(None)(pressed)()\n"
        "    raise RuntimeError('no compiled object yet')\n"
    )
    assert "interrupted" in spite("review", "compiling:act", *TERMS, status=130).err
