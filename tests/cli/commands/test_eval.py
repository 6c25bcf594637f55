import errno
import json
import re
import shlex
from pathlib import Path

import pytest

from paths import FIXTURES
from spite_agents import evaluate
from spite_env import Episode, Rules

TERMS = ["--games", 20, "--seed", 1, "--json"]


def assert_keeps(new, old):
    """Later releases may add fields."""
    if isinstance(old, dict):
        for key in old.keys() - {"release"}:
            assert_keeps(new[key], old[key])
    elif isinstance(old, list):
        for new_item, old_item in zip(new, old, strict=True):
            assert_keeps(new_item, old_item)
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("evaluation", "eval greedy"),
        ("comparison", "eval greedy --compare my_agents:lowest"),
        ("tournament", "tournament my_agents:lowest"),
    ],
)
def test_json_keeps_every_field_of_version_1(spite, name, line):
    old = json.loads((FIXTURES / f"{name}-v1.json").read_text())
    assert_keeps(json.loads(spite(*line.split(), *TERMS).out), old)


def test_the_report_shows_the_results_figures(spite):
    rules = "malice,payoff_size=10"
    out = spite(
        "eval", "greedy", "--opponent", "random", "--rules", rules, "--max-actions", 110
    ).out
    result = evaluate("greedy", "random", rules=Rules.parse(rules), max_actions=110)
    first, (low, high) = result.by_mover["first"], result.ci95
    row = f"wins {result.wins:,} {result.win_rate:.1%} {low:.1%} to {high:.1%}"
    row += f" {first['wins'] / 1000:.1%}"
    text = " ".join(out.split())
    assert row in text and f"rules {rules}, seed 0" in text
    assert f"Malice play passed up 0.0% {result.habits['opponent']['malice_passed_up']:.1%}" in text
    assert f"{result.truncated:,} of the draws were cut short" in text


def test_a_comparison_shows_the_difference(spite):
    out = spite("eval", "random", "--compare", "greedy", "--games", 200).out
    assert f"{-100 * evaluate('greedy', games=200).win_rate:+.1f} points" in out


def test_every_saved_loss_replays_to_the_same_final_position(spite):
    last_seen = {}

    class Witness:
        sees_hidden_cards = True

        def act(self, game):
            game.step(action := game.legal_actions()[0])
            last_seen[game.seed, game.winner] = game.position()
            return action

    records = evaluate("greedy", Witness(), rules="malice,payoff_size=3", games=40).records
    words = "eval greedy --opponent my_agents:lowest --rules malice,payoff_size=3 --games 40"
    result = spite(*words.split(), "--save-losses", "~/lost gamés", "--json")
    lost = (records["outcome"] == -1).nonzero()[0]
    assert (
        len(lost) == json.loads(result.out)["losses"] == len(list(Path("lost gamés").iterdir())) > 5
    )
    for index in lost:
        game = Episode.load(f"lost gamés/game-{index}.json").game()
        assert game.position() == last_seen[records["seed"][index], 1 - records["seat"][index]]
    advice = shlex.split(result.err.rpartition("See one with: spite")[2])
    assert "(my_agents:lowest) wins" in spite(*advice).out
    assert (
        "from an earlier"
        in spite("eval", "greedy", "--games", 2, "--save-losses", "lost gamés").err
    )


@pytest.mark.parametrize(
    ("name", "problem"), [("raises", "KeyError: 'oops' (my_agents.py, line"), ("cheats", "illegal")]
)
@pytest.mark.parametrize("line", ["eval {}", "watch greedy {}", "tournament {} random"])
def test_a_failing_agent_is_named_and_its_game_is_saved(spite, line, name, problem):
    Path("failed-game-0.json").write_text("an older file")
    err = spite(*line.format(f"my_agents:{name}").split(), status=2).err
    step = int(re.search(rf"agent my_agents:{name} failed at step (\d+) of game \d+", err)[1])
    advice = shlex.split(err.rpartition("saved: spite")[2])
    episode = Episode.load(advice[1])
    assert problem in err and len(episode.actions) == step
    assert episode.players[episode.game().to_move] == f"my_agents:{name}"
    assert "to move" in spite(*advice).out
    assert Path("failed-game-0.json").read_text() == "an older file"


@pytest.mark.parametrize(
    ("flag", "written"),
    [
        ([], "[red]x[/red]/a.py:f"),
        (["--csv"], "[red]x[/red]/a.py:f,"),
        (["--markdown"], r"| \[red\]x"),
    ],
)
def test_a_tournament_prints_names_as_text(spite, flag, written):
    folder = Path("[red]x[/red]")
    folder.mkdir(parents=True)
    (folder / "a.py").write_text("f = lambda _, mask: mask.argmax()")
    assert written in spite("tournament", "[red]x[/red]/a.py:f", "--games", 2, *flag).out


def test_a_second_evaluation_keeps_the_losses_of_the_first(spite):
    def saved():
        return sorted(path.read_text() for path in Path("lost").iterdir())

    words = ["eval", "greedy", "--games", 20, "--save-losses", "lost"]
    spite(*words)
    first = saved()
    assert "new names" not in spite(*words).err and saved() == first
    assert "new names" in spite(*words, "--seed", 1).err and set(first) < set(saved())
    result = evaluate("greedy", games=20, seed=1)
    for game in (result.records["outcome"] == -1).nonzero()[0]:
        assert Episode.load(f"lost/game-{game}.json") == result.episode(game)


@pytest.mark.parametrize(
    ("line", "shown"),
    [("eval greedy --save-losses lost", "wins of"), ("watch greedy greedy --save g", "builds")],
)
def test_what_was_found_is_printed_even_if_it_cannot_be_saved(spite, monkeypatch, line, shown):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    result = spite(*line.split(), status=2)
    assert shown in result.out and "No space left" in result.err


@pytest.mark.slow
def test_a_comparison_says_how_many_games_its_difference_needs(spite):
    line = "eval planner --compare champion --games 200 --seed 3"
    found = json.loads(spite(*line.split(), "--json").out)
    low, high = found["ci95"]
    # A difference shows four times in five where it is 2.8 standard errors.
    expected = 200 * (2.8 * (high - low) / 3.92 / found["difference"]) ** 2
    assert expected <= found["games_needed"] < max(1.11 * expected, expected + 10)  # Rounded up.
    assert f"about {found['games_needed']:,} games" in spite(*line.split()).out
    assert "No number of games" in spite("eval", "greedy", "--compare", "greedy").out


def test_a_saved_evaluation_stands_for_its_games(spite):
    terms = "--rules", "malice", "--opponent", "random", "--games", 10, "--seed", 4
    shown = spite("eval", "greedy", *terms, "--save", "old.json").out
    assert spite("eval", "old.json").out == shown
    fresh = spite("eval", "random", "--compare", "greedy", *terms).out
    assert spite("eval", "random", "--compare", "old.json").out == fresh
    assert "has games 10, not 20" in spite("eval", "old.json", "--games", 20, status=2).err
    assert "also read" in spite("eval", "old.json", "--save", "old.json", status=2).err


def test_luck_is_taken_out_of_a_new_or_a_saved_evaluation(spite):
    words = "eval", "planner", "--rules", "standard,payoff_size=2", "--games", 4
    new = json.loads(spite(*words, "--luck", "--json", "--save", "saved.json").out)
    adjusted = new.pop("without_luck")
    assert new == json.loads(spite(*words, "--json").out)
    assert adjusted["estimate"] + adjusted["luck"] == pytest.approx(new["win_rate"])
    assert f"without luck: {adjusted['estimate']:.1%}" in spite("eval", "saved.json", "--luck").out
    compared = spite("eval", "random", "--compare", "saved.json", "--luck").out
    assert "Difference without luck" in compared
