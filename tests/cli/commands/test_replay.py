import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import spite_env
from spite_env import Episode, Game
from spite_env.notation.cards import show_card
from spite_env.render.viewer import picture_of

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def few_rollouts(monkeypatch):
    for name, value in {"LOOKS": [4], "FEWEST_PAIRS": 4, "MOST_PAIRS": 4}.items():
        monkeypatch.setattr(f"spite_agents.analysis.replay.rollouts.{name}", value)
    monkeypatch.setattr("spite_agents.analysis.replay.luck.DEALS", 4)


@pytest.fixture
def episode(spite):
    spite("watch", "greedy", "random", "--rules", "malice", "--seed", 4, "--save", "game.json")
    return Episode.load("game.json")


def test_watch_tells_each_action_of_the_game_that_it_saves(spite):
    out = spite("watch", "random", "greedy", "--seed", 4, "--save", "~/new földer/game.json").out
    episode = Episode.load("new földer/game.json")
    game = Game("standard", seed=4)
    for step, action in enumerate(episode.actions):
        assert f"{step:4}  {game.describe(action)}\n" in out
        game.step(action)
    assert game.is_over and episode.players == ("random", "greedy")
    assert out == spite("watch", "random", "greedy", "--seed", 4).out


def test_watch_can_show_only_the_last_turns(spite):
    whole, end, more = (
        re.findall(
            r"(?:^ *\d+  player.*\n)+",
            spite("watch", "greedy", "greedy", "--seed", 1, *last).out,
            re.M,
        )
        for last in ([], ["--last", 3], ["--last", 999])
    )
    assert end == whole[-3:] and more == whole


def test_replay_has_every_move_within_80_columns(spite, episode):
    out = spite("replay", "game.json").out
    assert out.count(">") == len(episode.actions)
    assert sum(">" in line for line in out.splitlines()) < len(episode.actions) * 0.6
    judged = spite("replay", "game.json", "--agent", "my_agents:Thinker").out
    assert max(map(len, (out + judged).splitlines())) <= 80


def test_one_players_view_hides_the_others_hand(spite, episode):
    step = next(step for step in range(20, 60) if episode.game(step).to_move == 1)
    hand = " ".join(map(show_card, episode.game(step).position()["players"][1]["hand"]))
    words = ["replay", "game.json", "--agent", "my_agents:Thinker", "--step", step]
    assert hand in spite(*words).out and "prefers" in spite(*words, "--player", 1).out
    hidden = spite(*words, "--player", 0).out
    assert hand not in hidden and "prefers" not in hidden
    rows = re.findall(r"^ *\d+  1 .*", spite("replay", "game.json", "--player", 0).out, re.M)
    assert rows and all(set(row[19:33]) <= set("? ") for row in rows)


def test_an_agents_probabilities_and_value_are_shown(spite, episode):
    game = episode.game(9)
    out = spite("replay", "game.json", "--agent", "my_agents:Gambler", "--step", 9).out
    assert f"75%  {game.describe(game.legal_actions()[0])}" in out and "Value: +0.50" in out
    assert re.search(rf"^\*.*{game.describe(episode.actions[9])}$", out, re.M)


def test_the_costliest_move_and_the_sharpest_fall_are_pointed_out(spite, episode):
    out = spite("replay", "game.json", "--agent", "my_agents:Thinker").out
    games, winner = list(map(episode.game, range(len(episode.actions)))), episode.game().winner
    regrets = [
        (action - game.legal_actions()[0]) * (game.to_move != winner)
        for game, action in zip(games, episode.actions, strict=True)
    ]
    step, cost = re.search(r"likes least:\n *(\d+) .*, (\S+) worse", out).groups()
    assert regrets[int(step)] == max(regrets) == round(100 * float(cost))
    step, before, after, later = re.search(
        r"value:\n *(\d+) .*: (\S+) to (\S+) by step (\d+)", out
    ).groups()
    assert (float(before), float(after)) == (-(int(step) ** 2), -(int(later) ** 2))


def test_the_losers_last_value_is_shown(spite):
    spite("watch", "greedy", "greedy", "--seed", 1, "--save", "game.json")
    out = spite("replay", "game.json", "--agent", "my_agents:Thinker", "--last", 3).out
    assert f"last move, at step 193, had a value of {-(193**2)}.00" in out


def test_an_agent_without_scores_shows_where_it_would_differ(spite, episode):
    words = ["replay", "game.json", "--agent", "greedy"]
    assert "would be" not in spite(*words).out and "would be" in spite(*words, "--player", 1).out


def test_an_exported_position_starts_an_environment(spite, episode):
    spite("replay", "game.json", "--step", 30, "--position", "~/à b.json")
    env = spite_env.env(rules="malice")
    env.reset(options={"position": json.loads(Path("à b.json").read_text())})
    assert env.unwrapped.game.position() == episode.game(30).position()


def test_a_gif_has_a_frame_for_each_action_and_ends_on_the_final_table(spite, episode):
    shown = spite("replay", "game.json", "--last", 2).out.count(">")
    spite("replay", "game.json", "--last", 2, "--player", 0, "--gif", "game.gif")
    with Image.open("game.gif") as gif:
        assert gif.n_frames == shown + 2
        gif.seek(gif.n_frames - 1)
        last = np.array(gif.convert("RGB"), float)
    own, open_handed = (np.abs(last - picture_of(episode.game(), p)).mean() for p in (0, None))
    assert own < 3 and own < open_handed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--step 9999", "step must be an integer from 0 to"),
        ("--position p.json", "needs --step"),
        ("--step 1 --gif g.gif", "not with --step"),
        ("--step 1 --position game.json", "the episode itself"),
        ("--step 1 --agent my_agents:raises", "my_agents:raises failed at step 1: KeyError"),
        ("--step 1 --agent my_agents:cheats", "is illegal"),
    ],
)
def test_a_bad_request_is_refused_and_the_episode_is_kept(spite, episode, flags, message):
    assert message in spite("replay", "game.json", *flags.split(), status=2).err
    assert Episode.load("game.json") == episode


def test_a_damaged_file_is_refused_with_the_step_and_the_reason(spite, episode):
    content = json.loads(Path("game.json").read_text())
    content["actions"][7] = int(episode.game(7).action_mask().argmin())
    Path("game.json").write_text(json.dumps(content))
    assert re.search(
        r"step 7: action \d+ is illegal: \w", spite("replay", "game.json", status=2).err
    )


def test_an_empty_episode_and_names_with_escapes_are_shown_as_text(spite, episode):
    dataclasses.replace(episode, actions=(), players=("\x1b[2J", "[bold]b")).save("game.json")
    out = spite("replay", "game.json", "--last", 1).out
    assert r"(\x1b[2J) against player_1 ([bold]b)" in out and "unfinished after 0 actions" in out


def test_a_position_is_written_even_into_a_closed_pipe(spite, episode, monkeypatch):
    def closed(*_, **__):
        raise BrokenPipeError

    monkeypatch.setattr("spite_cli.terminal.screen._Console.print", closed)
    monkeypatch.setattr("os.dup2", lambda *_: None)
    spite("replay", "game.json", "--step", 30, "--position", "p.json", status=141)
    assert Game.from_position("p.json", "malice").position() == episode.game(30).position()


def test_json_has_the_records_that_the_text_shows(spite, episode):
    words = ["replay", "game.json"]
    records, out = json.loads(spite(*words, "--json").out), spite(*words).out
    rows = re.findall(r"^ *(\d+)  (\d) .* (\d+)% +(\S+) +(\S+)  ", out, re.M)
    names = "chance_before", "luck", "play"
    assert [list(map(int, row)) for row in rows] == [
        [turn["step"], turn["seat"], *(round(100 * turn[name]) for name in names)]
        for turn in records["turns"]
    ]
    mistakes = [move for move in records["moves"] if move["verdict"] == "mistake"]
    assert len(re.findall(r">\w+\?", out)) == len(mistakes) > 0
    own = json.loads(spite(*words, "--json", "--player", 1).out)
    withheld = {"luck": None, "play": None}
    moves = [move | withheld | {"chance": None} for move in records["moves"] if move["seat"] == 1]
    assert own["moves"] == moves and own["totals"] == [None, records["totals"][1] | withheld]


def test_an_excerpts_summaries_say_which_steps_they_cover(spite, episode):
    words, end = ["replay", "game.json", "--agent", "my_agents:Thinker"], len(episode.actions)
    covers = json.loads(spite(*words, "--last", 4, "--json").out)["covers"]
    assert covers == {"start": covers["start"], "stop": end, "whole_game": False}
    out, part = spite(*words, "--last", 4).out, f", steps {covers['start']} to {end - 1} only:"
    for subject in "(greedy)", "(random)", "likes least", "falls in value":
        assert subject + part in out
    assert max(map(len, out.splitlines())) <= 80
    assert " only:" not in spite(*words, "--last", 999).out
    assert json.loads(spite(*words, "--json").out)["covers"]["whole_game"]


def test_the_page_does_not_change_what_is_printed(spite, episode):
    words = ["replay", "game.json", "--step", 9, "--json"]
    assert spite(*words, "--html", "game.html").out == spite(*words).out


def test_a_judge_without_values_is_refused(spite, episode):
    assert "gives no values" in spite("replay", "game.json", "--judge", "planner", status=2).err
