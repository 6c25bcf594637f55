"""`watch`, `replay` and `review` with more seats and other cards."""

import json
import re
import shlex
from pathlib import Path

import pytest

from laid_tables import game_with_passes
from spite_cli.terminal.screen import show
from spite_env import Episode

FOUR, JUDGE = ("--rules", "skipbo,players=4", "--seed", 1), ("--judge", "my_agents:Thinker")
COURT = r"\b(Ace|Jack|Queen|King)|_king"


def test_watch_takes_an_agent_for_each_seat_or_two(spite):
    out = spite("watch", "random", "greedy", *FOUR, "--save", "two.json").out
    assert Episode.load("two.json").players == ("random", "greedy", "greedy", "greedy")
    assert max(map(len, out.splitlines())) <= 80 and not re.search(COURT, out)
    spite("watch", "greedy", "random", "greedy", "random", *FOUR, "--save", "four.json")
    assert Episode.load("four.json").players == ("greedy", "random") * 2
    err = spite("watch", "greedy", "greedy", "greedy", *FOUR, status=2).err
    assert "seat 4 agents, not 3: name 4, or name two" in err
    assert "seat 2 agents, not 1: name 2\n" in spite("watch", "greedy", status=2).err


def test_watch_tells_who_is_passed_over(spite):
    rules = "standard,stalemate=pass,build_stacks=1"
    out = spite("watch", "greedy", "greedy", "--rules", rules, "--seed", 4978118290158512845).out
    assert re.search(r" 119  .*\n {6}player_0 has no action, and is passed over\n\n 120 ", out)


def test_a_replay_has_turns_and_passes_and_says_why_it_has_no_chances(spite):
    game_with_passes().save("game.json")
    out = spite("replay", "game.json", *JUDGE).out
    assert out[out.index("step  who") :].splitlines()[:7] == [
        "step  who  payoff  hand            needed       moves",
        "   0  0    9   1   1               1 1 1 1      1>s0",
        "      0    no action: passed over",
        "   1  1    10  1   7 8 12 W        2 1 1 1      W>s0 7>d1~",
        "      2    no action: passed over",
        "      0    no action: passed over",
        "   3  1    10  1   8 12            3 1 1 1      8>d2~",
    ]
    assert "wrong_discard, -0.01 points: it would discard 7 on discard pile 0" in out
    for text in out, spite("replay", "game.json", "--step", 2, *JUDGE).out:
        assert "fitted only for two players" in " ".join(text.split())
        assert max(map(len, text.splitlines())) <= 80 and not re.search(f"%|cost at|{COURT}", text)
    records = json.loads(spite("replay", "game.json", "--json", *JUDGE).out)
    assert [(turn["step"], turn["seat"]) for turn in records["turns"]] == [(0, 0), (1, 1), (3, 1)]
    assert "left out" in records["left_out"] and records["final_chances"] is None
    assert records["totals"] == [dict.fromkeys(["luck", "play", "mistakes", "cost"])] * 3


@pytest.mark.parametrize("flags", ["", "--json", "--step 2", "--html made", "--gif made"])
def test_one_seat_learns_nothing_of_another_hand(spite, flags):
    def output(hidden, player):
        Path("made").unlink(missing_ok=True)
        game_with_passes(hidden).save("game.json")
        words = [*flags.split(), "--player", player, *(() if "gif" in flags else JUDGE)]
        out = spite("replay", "game.json", *words).out.encode()
        return out + (Path("made").read_bytes() if "made" in flags else b"")

    assert output("12", 2) == output("6", 2) and output("12", 1) != output("6", 1)


@pytest.mark.parametrize("flags", ["--player 3", "--player -1 --gif game.gif"])
def test_a_seat_that_the_table_lacks_is_refused(spite, flags):
    game_with_passes().save("game.json")
    err = spite("replay", "game.json", *flags.split(), status=2).err
    assert "--player must be an integer from 0 to 2" in err


@pytest.mark.slow
def test_a_review_against_a_list_claims_no_rollouts(spite):
    terms = "--rules", "skipbo,players=3", "--games", 3, "--max-actions", 50, "--seed", 1, *JUDGE
    words = "review", "random", "--opponent", "greedy", "--opponent", "random", *terms
    out = spite(*words, "--html", "review.html").out
    text = " ".join(out.split())
    assert "against greedy + random" in text and "An equal player would win 33.3%" in text
    assert "only the judge's opinion" in text and "wasted_wild: Built or discarded a wild" in text
    assert not re.search(f"[Rr]ollouts|{COURT}", text)
    loss, command = re.search(
        r"Game \d+, (\S+) points by the.*?spite (replay .*?)$", out, re.S | re.M
    ).groups()
    assert f"the move played: {loss} " in spite(*shlex.split(command)).out


def test_an_evaluations_habits_are_in_the_words_of_its_table(spite):
    out = spite("eval", "greedy", *FOUR, "--games", 4).out
    assert "wilds spent per" in out and "for the next player" in out and not re.search(COURT, out)
    assert max(map(len, out.splitlines())) <= 80


def test_a_terminal_colours_numbered_cards_and_no_other_number(capsys, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_COLOR", raising=False)
    lines = (
        "  payoff     4  (12 left)   hand  5 W",
        "  3  player_1 builds 12 on stack 2 from pile 1",
    )
    show(*lines, "p:7>s1", numbered=True)
    cards = re.findall(r"\x1b\[(?:1;)?(3\d);10\dm(\w+)", capsys.readouterr().out)
    assert cards == [("34", "4"), ("32", "5"), ("30", "W"), ("31", "12"), ("32", "7")]
