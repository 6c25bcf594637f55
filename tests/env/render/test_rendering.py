"""The table as text and as a picture, and actions as sentences."""

import io
import random

import gymnasium as gym
import numpy as np
import pytest

import spite_env
from env.support import ID, RULE_SETS, first_legal, greedy, lively_action, make, player, table
from spite_env import Game, encode_action

MALICE_TABLE = table(
    player("3C 7C", "5C 5D 8H", ["2D", "QS"], bonus="KS"), player("9H", "6C"), ["AC 2C", "AD"]
)


@pytest.mark.parametrize(
    ("action", "sentence"),
    [
        (("build", 13, 0), "player_0 builds K♠ as a 3 on stack 0 from the bonus pile"),
        (("build", 14, 1), "player_0 builds 2♦ on stack 1 from discard pile 0"),
        (("discard", 5, 2), "player_0 discards 5♣ 5♦ on discard pile 2"),
        (("malice", 8), "player_0 plays Malice: 8♥ from the hand on player_1's 9♥"),
        (("build", 0, 0), "stack 0 needs a 3, not a 7"),
        (("build", 4, 0), "the hand holds no 4"),
        (("build", 16, 0), "discard pile 2 is empty"),
        (("build", 13, 2), "a King cannot open an empty stack"),
        (("build", 13, 3), "stack 3 is not in use"),
        (("discard", 13, 0), "a bonus King cannot be discarded"),
        (("malice", 5), "Malice on 9♥ needs the same suit and a rank within one"),
        (("malice", 13), "a King is neither given nor covered"),
    ],
)
def test_an_action_reads_as_a_sentence(action, sentence):
    game = Game.from_position(MALICE_TABLE, "malice,build_stacks=3")
    assert game.describe(encode_action(*action)).endswith(sentence)
    assert game.position() == Game.from_position(MALICE_TABLE, "malice,build_stacks=3").position()


def test_a_forced_ace_is_given_as_the_reason():
    game = Game.from_position(table(player("7C", "5C", ["AD"]), player("9H")), "malice")
    assert game.describe(encode_action("discard", 5, 0)).endswith("an Ace must be played first")


@pytest.mark.parametrize("rules", RULE_SETS)
def test_text_fits_80_columns(rules):
    game, rng, texts = Game(rules, 0), random.Random(0), []
    while not game.is_over and len(texts) < 300:
        action = lively_action(game, rng)
        texts += [game.render(), game.describe(action)]
        game.step(action)
    tall = table(player("7C", "5C"), player("9H"))
    tall["players"][0]["discards"][0] = [card for card in tall["stock"] if card[0] != "K"]
    tall["stock"] = [card for card in tall["stock"] if card[0] == "K"]
    texts.append(Game.from_position(tall, rules).render())
    assert sum(map(texts[-1].count, "♣♦♥♠")) == 96
    assert max(len(line) for text in texts for line in text.splitlines()) <= 80


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8"])
def test_a_whole_game_prints_in_any_encoding(monkeypatch, encoding):
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    env = make(render_mode="human", rules="malice,payoff_size=3")
    _, info = env.reset(seed=0)
    while "outcome" not in info:
        *_, info = env.step(greedy(env.game))
    stream.seek(0)
    text = stream.read()
    assert ("♥" in text) == (encoding == "utf-8")
    sentences = sum(text.count(f" {verb} ") for verb in ("builds", "discards", "plays"))
    assert sentences == len(env.episode().actions)
    assert text.rstrip().endswith("wins")


def test_a_players_text_hides_the_other_hand():
    env = spite_env.env(render_mode="ansi", render_player=1)
    env.reset(options={"position": table(player("7C", "5C 5D"), player("9H", "6C"))})
    assert "?? ??" in env.render() and "6♣" in env.render() and "5♣" not in env.render()
    assert "5♣ 5♦" in env.game.render()


def test_rendering_without_a_mode_warns():
    env = make()
    env.reset()
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None


def test_a_batch_renders_each_row():
    envs = gym.make_vec(ID, 2, render_mode="rgb_array", rules="malice")
    envs.reset(seed=0)
    first, second = envs.render()
    assert (first.shape, first.dtype) == ((560, 800, 3), np.uint8)
    assert (first != second).any()


@pytest.mark.slow
def test_record_video(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = gym.wrappers.RecordVideo(gym.make(ID, render_mode="rgb_array"), str(tmp_path / "videos"))
    _, info = env.reset(seed=0)
    for _ in range(3):
        *_, info = env.step(first_legal(None, info["action_mask"]))
    last = env.unwrapped.render()
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    with moviepy.VideoFileClip(video) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) == 4
    assert np.abs(frames[-1].astype(int) - last).mean() < 5
