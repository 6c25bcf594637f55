"""With `stalemate=fewer_cards`, a game whose mover has no action goes to the smaller pile."""

import pytest

import spite_env
from env.support import DISCARD_NINE, make, player, table
from paths import FIXTURES
from spite_env import Episode, Game, InputError, Rules
from spite_env.play.game import ending

RULES = "standard,stalemate=fewer_cards"


def about_to_stall(lead):
    """After DISCARD_NINE player 1 has no action, and `lead` more payoff cards than player 0."""
    position = table(player("7H", "9C"), player("8S"))
    first, second = position["players"]
    rest, position["stock"] = position["stock"], []
    first["payoff"][:0], second["payoff"][:0] = rest[:5], rest[5 : 10 + lead]
    first["discards"][3] = rest[10 + lead :]
    return position


@pytest.mark.parametrize(("lead", "winner", "result"), [(2, 0, 1), (-1, 1, -1), (0, None, 0)])
def test_the_smaller_pile_wins_in_every_environment(lead, winner, result):
    options = {"position": about_to_stall(lead)}
    both, single = spite_env.env(rules=RULES, draw_reward=0.25), make(rules=RULES, draw_reward=0.25)
    both.reset(0, options), single.reset(seed=0, options=options)
    both.step(DISCARD_NINE)
    assert (both.game.is_over, both.game.winner, both.game.to_move) == (True, winner, 1)
    assert list(both.rewards.values()) == [result or 0.25, -result or 0.25]
    _, reward, terminated, _, info = single.step(DISCARD_NINE)
    assert (reward, terminated, info["outcome"]) == (result or 0.25, True, result)


def test_the_presets_draw_and_a_truncated_game_is_no_stalemate():
    for options in {"rules": "standard"}, {"rules": "malice,bonus_kings=no"}:
        env = make(**options)
        env.reset(options={"position": about_to_stall(2)})
        assert env.step(DISCARD_NINE)[-1]["outcome"] == 0 and env.game.is_over
    env = make(rules=RULES, max_actions=1)
    env.reset(options={"position": table(player("7H", "9C"), player("8S 8C"))})
    _, reward, terminated, truncated, info = env.step(DISCARD_NINE)
    assert (reward, terminated, truncated, info["outcome"]) == (0, False, True, 0)


def test_the_text_and_the_file_tell_how_it_was_won(tmp_path):
    game = Game.from_position(about_to_stall(2), RULES)
    game.step(DISCARD_NINE)
    assert game.render().endswith("player_0 wins with fewer cards: player_1 has no action")
    game.episode().save(tmp_path / "game.json")
    told = ending(Episode.load(tmp_path / "game.json"))
    assert told == "player_0 wins a stalemate after 1 action, by 2 payoff cards."


def test_the_switch_is_read_as_the_others_are():
    assert str(Rules.parse("Standard, stalemate=Fewer_Cards")) == RULES
    assert Episode.load(FIXTURES / "episode-v1.json").rules.stalemate == "draw"
    with pytest.raises(InputError, match="'draw', 'fewer_cards'"):
        Rules(stalemate="fewer")
