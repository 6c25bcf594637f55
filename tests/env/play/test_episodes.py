"""Episodes: where they come from, and their files."""

import dataclasses
import enum
import json

import gymnasium as gym
import numpy as np
import pytest

import spite_env
from env.support import ID, ILLEGAL, game_after, greedy, make
from paths import FIXTURES
from spite_env import Episode, Game, GameBatch, InputError

TEXT = (FIXTURES / "episode-v1.json").read_text()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "partie d'été.json"


def assert_replays(episode, game, path):
    episode.save(path)
    assert Episode.load(path) == episode
    assert Episode.load(path).game().position() == game.position()


@pytest.mark.parametrize(
    ("name", "length"), [("episode-v1.json", 75), ("episode-v1-from-position.json", 282)]
)
def test_the_first_format_opens(name, length):
    episode = Episode.load(FIXTURES / name)
    assert (len(episode.actions), episode.game().winner) == (length, 1)
    assert not episode.game(length - 1).is_over


@pytest.mark.parametrize("start", [None, game_after(30).position()], ids=["deal", "position"])
def test_a_game_and_each_single_environment_give_their_episode(start, path):
    game = Game(seed=1) if start is None else Game.from_position(start, seed=1)
    for _ in range(120):
        game.step(greedy(game))
    assert_replays(game.episode(), game, path)
    for env in spite_env.env(), make():
        env.reset(seed=0, options={"position": game.position()})
        env.reset(options={"position": start})
        for _ in range(50):
            env.step(greedy(env.game))
        assert (env.episode().position is None) == (start is None)
        assert_replays(env.episode(), env.game, path)


def test_a_forfeit_leaves_the_episode_up_to_it(path):
    env = make(seat=1)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeits"):
        env.step(ILLEGAL)
    assert env.episode().players == ("greedy", "learner")
    assert_replays(env.episode(), env.game, path)


def test_a_batch_gives_episodes_if_it_keeps_them(path):
    batch = GameBatch(2, record=True, max_actions=30, seed=0)
    for _ in range(40):
        batch.step(batch.action_mask().argmax(axis=1))
    batch.reset([0])
    assert [len(batch.episode(row).actions) for row in (0, 1)] == [0, 30]
    assert_replays(batch.episode(1), batch.game(1), path)
    batch = GameBatch(2)
    batch.step(batch.action_mask().argmax(axis=1))
    for source in (lambda: batch.episode(0), batch.game(0).episode):
        with pytest.raises(InputError, match="record=True"):
            source()


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_vector_environment_keeps_each_rows_last_finished_game(mode, path):
    envs = gym.make_vec(ID, 2, record=True, autoreset_mode=mode, rules={"payoff_size": 3})
    envs.reset(seed=0)
    with pytest.raises(InputError, match="not finished"):
        envs.episode(1, finished=True)
    while not envs.step(envs.action_masks().argmax(axis=1))[2][1]:
        pass
    envs.step(envs.action_masks().argmax(axis=1))
    assert envs.episode(1, finished=True).game().is_over
    assert_replays(envs.episode(1), envs.game(1), path)


def test_any_names_survive(path):
    member = enum.StrEnum("Names", ["bot"]).bot
    for players in [('Zoë "q"\n\\', "\udc80 名"), (np.str_("a"), member)]:
        episode = dataclasses.replace(Game(seed=2**64 - 1).episode(), players=players)
        assert_replays(episode, episode.game(), path)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace('"seed": 7', '"seed": "7"').replace("[96,", "[96.0,").encode(),
        json.dumps(json.loads(TEXT), indent="\t", sort_keys=True).encode(),
    ],
    ids=range(7),
)
def test_files_as_editors_save_them(content, path):
    path.write_bytes(content)
    assert Episode.load(path) == Episode.load(FIXTURES / "episode-v1.json")


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    Game(seed=3).episode().save("~/game.json")
    assert [file.name for file in tmp_path.iterdir()] == ["game.json"]
    assert Episode.load("~/game.json").seed == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[96, 4, 0,", "[96, 4, 141,", "step 2: action 141 is illegal: discard pile 3 is empty"),
        ("[96, 4, 0,", "[96, 4, 142,", "step 2: an action must be"),
        (", 0, 0, 0]", ", 0, 0]", "step 74: .* does not end in the position"),
        (", 0, 0, 0]", ", 0, 0, 0, 0]", "step 75: .* the game is over"),
        ('"seed": 7,', '"seed": 7, "seed": 8,', "the key 'seed' is repeated"),
        ('"seed": 7,', '"seed": -7,', "seed must be"),
        ('"seed": 7,', "", "lacks 'seed'"),
        ('"players"', '"player"', "did you mean 'players'"),
        ('"version": 1', '"version": 2', "upgrade"),
        ('"version": 1', '"version": true', "no valid format version"),
        ("-v0", "-v1", "it is for 'SpiteMalice-v1'"),
        ("4265417690\n}", "", "line .*not valid JSON"),
        ("0, 0, 0]", "0, 0, 0,]", "line 8: .*comma"),
        ('"seed": 7,', '"seed": 7, // lucky', "line 6: .*remove the comment"),
        ('"seed"', "'seed'", "line 6: .*double quotes"),
        (TEXT, "", "not valid JSON"),
        (TEXT, "[]", "must be a JSON object"),
        (TEXT, "PK\x03\x04\0\0", "not a text file"),
    ],
    ids=range(18),
)
def test_a_damaged_file_is_refused_by_name_and_cause(old, new, cause, path):
    path.write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=f"été.json.*{cause}"):
        Episode.load(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full_disk(_file):
        raise OSError(28, "No space left on device")

    path.write_text(TEXT)
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*été"):
        Game().episode().save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == [TEXT]
