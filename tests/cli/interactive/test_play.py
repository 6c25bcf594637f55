import dataclasses
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from laid_tables import game_with_passes
from paths import FIXTURES
from spite_agents import load_agent
from spite_env import Episode, Game
from spite_env.notation.cards import show_card

PLAY = ["play", "--opponent", "greedy", "--seed", 1]


def test_a_whole_game_is_played_from_the_list(spite):
    out = spite(
        *PLAY, "--rules", "malice,payoff_size=3", "--save", "game.json", typed="moves\n1\n" * 200
    ).out
    episode = Episode.load("game.json")
    game, greedy = episode.game(0), load_agent("greedy")
    for action in episode.actions:
        assert action == (game.legal_actions()[0] if game.to_move == 1 else greedy.act(game))
        game.step(action)
    assert ["greedy wins.", "You win!"][game.winner] in out
    narrated = re.findall(r"^(?:You|greedy) (?:build|discard|play)", out, re.M)
    assert len(narrated) == len(episode.actions)


@pytest.mark.slow
def test_only_the_persons_own_cards_are_shown(spite):
    out = spite(*PLAY, "--save", "game.json").out
    theirs, own = (p["hand"] for p in Episode.load("game.json").game().position()["players"])
    assert re.findall(r"hand {7}(.*)", out) == [
        " ".join(["??"] * len(theirs)),
        " ".join(map(show_card, own)),
    ]


def test_wrong_entries_are_explained_and_asked_again(spite):
    typed = "banana\nmalice\n\nmoves\n999\nsave my_agents.py/x\nhelp\ntable\nquit\n1\n"
    out = spite(*PLAY, typed=typed).out
    for reply in "'banana' is no card", "no Malice plays", "pick a number", "is a file", "short: p":
        assert reply in out
    assert out.count("move> ") == 9 and "You build" not in out and "You discard" not in out


def test_a_hint_is_the_champions_move_and_can_be_typed_back_in(spite):
    hint = re.search(r"champion would (.*)", spite("play", "--seed", 1, typed="hint\n").out)[1]
    out = spite("play", "--seed", 1, typed=f"{hint}\n").out
    assert f"You {hint}" in out and "(champion-v3)" in out


def test_a_saved_game_goes_on_as_if_unbroken(spite):
    spite(*PLAY, "--save", "whole.json", typed="moves\n1\n" * 12)
    spite(*PLAY, typed="moves\n1\n" * 5 + 'save "~/Hálf Way.json"\nmoves\n1\n')
    spite("play", "--resume", "Hálf Way.json", typed="moves\n1\n" * 7 + "save\n")
    assert Episode.load("spite-game.json") == Episode.load("whole.json")


def test_resuming_runs_no_code_that_the_file_names(spite):
    Path("trap.py").write_text("open('ran', 'w')")
    dataclasses.replace(Game(seed=1).episode(), players=("trap:agent", "you")).save("game.json")
    assert "against trap:agent" in spite("play", "--resume", "game.json", status=2).err
    assert not Path("ran").exists()


def test_a_game_saved_by_the_first_release_goes_on_against_its_champion(spite):
    dataclasses.replace(Game(seed=1).episode(), players=("champion", "you")).save("game.json")
    assert "(champion-v1)" in spite("play", "--resume", "game.json").out


@pytest.mark.parametrize("ending", [KeyboardInterrupt, EOFError])
def test_leaving_is_clean_and_keeps_the_game(spite, monkeypatch, ending):
    def leave(_prompt):
        raise ending

    monkeypatch.setattr("builtins.input", leave)
    result = spite(*PLAY, "--save", "game.json")
    assert "You left" in result.out and not result.err and Episode.load("game.json").seed == 1


def test_a_failing_opponent_is_named(spite):
    err = spite("play", "--opponent", "my_agents:raises", typed="moves\n1\n" * 30, status=2).err
    assert "agent my_agents:raises failed at step" in err and Path("failed-game-0.json").exists()


def test_a_new_game_keeps_a_backup_of_a_saved_one_and_the_same_game_needs_none(spite):
    spite(*PLAY, "--save", "game.json", typed="moves\n1\n")
    assert not spite(
        "play", "--resume", "game.json", "--save", "game.json", typed="moves\n1\nsave\n"
    ).err
    first = Episode.load("game.json")
    assert "game-earlier.json" in spite(*PLAY, "--seed", 2, "--save", "game.json").err
    assert Episode.load("game-earlier.json") == first and Episode.load("game.json").seed == 2


def test_save_asks_before_it_replaces_another_file(spite):
    Path("config.yaml").write_text("seed: 1")
    assert "Not saved" in spite(*PLAY, typed="save config.yaml\n\n").out
    assert Path("config.yaml").read_text() == "seed: 1"
    out = spite(*PLAY, typed="save config.yaml\ny\nmoves\n1\nsave config.yaml\n").out
    assert (out.count("Replace it?"), out.count("Saved.")) == (1, 2)


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_closed_terminal_or_a_kill_keeps_the_game(spite, name):
    spite(*PLAY, "--save", "left.json", typed="moves\n1\n")
    command = [sys.executable, "-m", "spite_cli", *map(str, PLAY), "--save", "killed.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), b"moves\n1\n")
        seen = b""
        while seen.count(b"move> ") < 3 and process.poll() is None:
            seen += os.read(process.stdout.fileno(), 9999)
        process.send_signal(getattr(signal, name))
    assert Episode.load("killed.json") == Episode.load("left.json")


@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_a_small_terminal_shows_the_whole_table_and_the_opponents_turn(spite, monkeypatch, rules):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    out = spite(*PLAY, "--rules", rules, typed="moves\n1\n" * 40).out
    replies = [part for part in out.split("move> ")[:-1] if "greedy discards" in part]
    for part in replies:
        screen = "\n".join(part.split("\n")[-24:])
        moves = len(re.findall("^greedy (?:builds|discards|plays)", part, re.M))
        told = screen.count(">") or len(re.findall("^greedy ", screen, re.M))
        assert told == moves and "player_0 (greedy)" in screen
    assert len(replies) > 5


THREE = ["play", "--rules", "skipbo,players=3,payoff_size=4", "--seed", 1]


def test_each_opponent_has_its_seat_after_the_persons_and_no_hand_is_shown(spite):
    seats = "--opponent", "greedy", "--opponent", "random", "--seat", 1
    out = spite(*THREE, *seats, "--save", "game.json", typed="help\n" + "moves\n1\n" * 200).out
    episode = Episode.load("game.json")
    game, greedy = episode.game(0), load_agent("greedy")
    for action in episode.actions:
        expected = {1: game.legal_actions()[0], 2: greedy.act(game)}
        assert action == expected.get(game.to_move, action)
        game.step(action)
    assert episode.players == ("random", "you", "greedy")
    assert ["player_0 (random) wins.", "You win!", "player_2 (greedy) wins."][game.winner] in out
    assert set("".join(re.findall(r"left\) +hand (.*)", out))) <= set("?- ")
    assert "Stacks run from 1 to 12" in out and not re.search("(?i)\\b(ace|queen|king|malice)", out)


def test_a_saved_game_of_three_goes_on_as_if_unbroken(spite):
    play = *THREE, "--opponent", "random", "--opponent", "greedy", "--seat", 0
    spite(*play, "--save", "whole.json", typed="moves\n1\n" * 8)
    spite(*play, "--save", "half.json", typed="moves\n1\n" * 4)
    spite("play", "--resume", "half.json", "--save", "half.json", typed="moves\n1\n" * 4)
    assert Episode.load("half.json") == Episode.load("whole.json")


def test_opponents_that_a_file_cannot_load_are_named_again_in_order(spite):
    both = "--opponent", "my_agents:Thinker", "--opponent", "greedy"
    out = spite(*THREE, *both, "--seat", 1, "--save", "game.json").out
    assert f"spite play --resume game.json {' '.join(both)}" in out
    err = spite("play", "--resume", "game.json", status=2).err
    assert "against my_agents:Thinker + greedy: name each" in err
    assert "your seat is 1" in spite("play", "--resume", "game.json", "--seat", 0, status=2).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--seat 3", "from 0 to 2, not 3"), ("--opponent greedy " * 2, "opponents has 3")],
)
def test_a_seat_or_an_opponent_too_many_is_refused(spite, flags, message):
    assert message in spite(*THREE, "--opponent", "greedy", *flags.split(), status=2).err


def test_the_person_is_told_who_is_passed_over(spite):
    dataclasses.replace(game_with_passes(), actions=()).save("game.json")
    out = spite("play", "--resume", "game.json", "--opponent", "greedy", typed="1\n").out
    assert "from the hand\nYou have no action, and are passed over\n" in out
    assert "player_2 (greedy) has no action, and is passed over\n" in out


def test_a_step_of_a_saved_game_starts_a_new_one(spite):
    episode = Episode.load(FIXTURES / "episode-v1.json")
    line = "play", "--resume", FIXTURES / "episode-v1.json", "--opponent", "greedy", "--step"
    spite(*line, 30, "--save", "on.json")
    started, game = Episode.load("on.json"), episode.game(30)
    assert (started.position, started.actions) == (game.position(), ())
    assert started.players.index("you") == game.to_move
    assert "step must be" in spite(*line, 9999, status=2).err


def test_the_unseen_cards_of_a_view_are_dealt_anew(spite):
    true, deals = Episode.load(FIXTURES / "episode-v1.json").game(30), set()
    for seed in range(8):
        flags = "--seed", seed, "--opponent", "greedy", "--save", f"{seed}.json"
        spite("play", "--position", FIXTURES / "position-v1-view.json", *flags)
        game = Episode.load(f"{seed}.json").game(0)
        assert game.view(0) == true.view(0)
        deals.add(str(game.position()["players"][1]["hand"]))
    assert len(deals) == 8


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda view: view["stock"].pop(), "cards unseen, but"),
        (lambda view: view["builds"][0].append("Z9"), "'Z9' is not a card"),
        (lambda view: view.update(actions=[]), "open it with --resume"),
        (lambda view: view.update(rules="nonsense"), "unknown rules"),
        (lambda view: view.update(to_move=None), "to_move"),
    ],
)
def test_a_bad_position_is_refused_with_its_cause(spite, damage, message):
    damage(view := json.loads((FIXTURES / "position-v1-view.json").read_text()))
    Path("view.json").write_text(json.dumps(view))
    said = spite("play", "--position", "view.json", "--opponent", "greedy", status=2).err
    assert message in said and "view.json" in said


def test_hints_come_from_the_judge_that_is_named(spite):
    out = spite(*PLAY, "--judge", "my_agents:Thinker", typed="hint\nmoves\n").out
    assert (
        re.search(r"my_agents:Thinker would (.*)", out)[1] == re.search(r" 1  (.*)\n +2  ", out)[1]
    )
