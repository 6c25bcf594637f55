"""A command pairs like with like, replaces nothing, and suggests what can be pasted."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from paths import FIXTURES
from spite_agents import evaluate

GAMES = "--games", 20


def suggested(text):
    return shlex.split(text[text.rindex("spite ") :].splitlines()[0])[1:]


@pytest.fixture
def policy():
    return shutil.copytree(FIXTURES / "moves-model-v1", "policy")


def test_a_comparison_samples_as_the_saved_evaluation_did(spite, policy):
    spite("eval", policy, "--opponent", policy, "--sample", *GAMES, "--save", "before.json")
    found = json.loads(spite("eval", policy, "--compare", "before.json", "--json").out)
    assert found["first"] == found["second"] and all(found["first"]["samples"].values())
    assert (
        "Sampling: the second and the opponent"
        in spite("eval", "greedy", "--compare", "before.json").out
    )


def test_sampling_is_refused_for_an_opponent_that_did_not(spite, policy):
    spite("eval", "greedy", "--opponent", policy, *GAMES, "--save", "before.json")
    assert (
        "did not sample"
        in spite("eval", policy, "--compare", "before.json", "--sample", status=2).err
    )


def test_a_comparison_refuses_an_opponent_that_was_trained_again(spite, policy):
    spite("eval", "greedy", "--opponent", policy, *GAMES, "--save", "before.json")
    shutil.copytree(FIXTURES / "relative-model-v1", policy, dirs_exist_ok=True)
    assert "policy has changed" in spite("eval", "random", "--compare", "before.json", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "watch greedy greedy --seed {} --save new/out.json",
        "eval greedy --games 2 --seed {} --save new/out.json",
        "replay game.json --step {} --position new/out.json",
        "replay game.json --step {} --html new/out.html",
        "replay game.json --last {} --gif new/out.gif",
    ],
)
def test_what_a_file_held_is_kept_beside_it(spite, line):
    evaluate("greedy", games=2, max_actions=12).episode(0).save("game.json")
    spite(*line.format(1).split())
    (path,) = Path("new").iterdir()
    first = path.read_bytes()
    spite(*line.format(1).split())
    assert list(Path("new").iterdir()) == [path]
    assert "out-earlier" in spite(*line.format(2).split()).err
    assert path.with_stem("out-earlier").read_bytes() == first != path.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "eval greedy --games 3 --save-losses made",
        "eval nobody --save made/result.json",
        "review nobody --html made/page.html",
        "export greedy made/greedy.onnx",
        "play --opponent nobody --save made/game.json",
        "train td --set device=cuda --out made",
        "sweep td --set env.opponent=nobody --out made",
    ],
)
def test_a_refusal_leaves_no_folder(spite, line):
    spite(*line.split(), status=2)
    assert not Path("made").exists()


def test_the_command_that_shows_a_lost_game_can_be_pasted(spite):
    shutil.copytree(FIXTURES / "own-network-v1", "my run")
    flags = "--rules", "payoff_size=2", "--save-losses=-lost games", "--trust-code"
    assert "my run" in spite(*suggested(spite("eval", "my run", *GAMES, *flags).err)).out


def test_a_game_against_a_users_agent_is_resumed_against_that_agent(spite):
    said = spite(
        "play", "--opponent", "my_agents:lowest", "--save", "game.json", typed="quit\n"
    ).out
    assert "my_agents:lowest" in spite(*suggested(said), typed="quit\n").out
    assert "--opponent" in spite("play", "--resume", "game.json", status=2).err


@pytest.mark.parametrize(
    "error", [MemoryError("Unable to allocate 9 GiB"), RuntimeError("can't allocate memory: 9 GiB")]
)
def test_running_out_of_memory_is_said_plainly(spite, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("spite_agents.evaluation.match.Match.play", fail)
    said = spite("eval", "greedy", status=2).err
    assert "out of memory" in said and "9 GiB" in said


def test_one_players_replay_takes_no_opinion_from_one_who_sees_the_other_hand(spite):
    Path("peeker.py").write_text(
        "from my_agents import Thinker\nclass P(Thinker): sees_hidden_cards = True"
    )
    evaluate("greedy", games=2, max_actions=4).episode(0).save("game.json")
    line = "replay", "game.json", "--agent", "peeker.py:P"
    assert "peeker.py:P (sees hidden cards)" in spite(*line).out
    assert "leave out --player" in spite(*line, "--player", 0, status=2).err
