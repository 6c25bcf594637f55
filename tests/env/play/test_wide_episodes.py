"""Episodes at wide tables."""

import json

import pytest

from env.support import WIDE_TABLES, game_after, greedy
from paths import FIXTURES
from spite_env import Episode, Game, InputError


@pytest.mark.parametrize(
    ("name", "expected"),
    [("episode-v1-wide.json", (4, 302, 3)), ("episode-v1-wide-from-position.json", (3, 125, 0))],
)
def test_the_first_wide_episodes_open(name, expected):
    episode = Episode.load(FIXTURES / name)
    assert (len(episode.players), len(episode.actions), episode.game().winner) == expected
    assert not episode.game(len(episode.actions) - 1).is_over


@pytest.mark.parametrize("rules", WIDE_TABLES)
@pytest.mark.parametrize("is_dealt", [True, False])
def test_an_episode_comes_back_from_its_file(rules, is_dealt, tmp_path):
    game = game_after(20, rules)
    game = game if is_dealt else Game.from_position(game.position(), rules, seed=1)
    while not game.is_over:
        game.step(greedy(game))
    game.episode().save(tmp_path / "game.json")
    episode = Episode.load(tmp_path / "game.json")
    assert episode == game.episode() and episode.game().position() == game.position()
    assert episode.players == tuple(f"player_{seat}" for seat in range(game.rules.players))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content["players"].pop(), "players must be 4 names"),
        (lambda content: content["rules"].update(players=3), "players must be 3 names"),
        (lambda content: content["rules"].update(jokers=1), r"step \d+"),
        (lambda content: content["rules"].update(numbered=False), "does not end in the position"),
        (lambda content: content["rules"].update(stalemate="draw"), "the game is over"),
    ],
)
def test_a_file_for_another_table_is_refused(change, cause, tmp_path):
    content = json.loads((FIXTURES / "episode-v1-wide.json").read_text())
    change(content)
    (tmp_path / "game.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=cause):
        Episode.load(tmp_path / "game.json")
