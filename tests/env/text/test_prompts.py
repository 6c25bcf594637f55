"""A prompt holds what the mover has seen, and nothing else.

For a new version of the wording: PYTHONPATH=tests python tests/env/text/test_prompts.py
"""

import dataclasses
import pickle
import random

import pytest

from env.support import RULE_SETS, WIDE_TABLES, greedy, lively_action
from laid_tables import game_with_passes, laid
from paths import FIXTURES
from spite_env import Game, GameBatch, InputError, Rules, decode_action, encode_action, text
from spite_env.play import adapt

TABLES = [*RULE_SETS, *WIDE_TABLES]


def games_along(game, steps=150):
    rng = random.Random(0)
    while steps and not game.is_over:
        yield game
        game.step(lively_action(game, rng))
        steps -= 1


def listed(game):
    last = text.prompt(game).splitlines()[-1]
    assert last.startswith("Legal moves: ")
    return last.removeprefix("Legal moves: ").split(", ")


def effect(game, action):
    """Equal for moves that differ only in which equal stack or empty pile they go to."""
    kind, source, target = decode_action(action)
    view = game.view(game.to_move)
    if kind == "build":
        return kind, source, len(view["builds"][target])
    is_used = kind == "discard" and view["players"][game.to_move]["discards"][target]
    return kind, source, target if is_used else None


@pytest.mark.parametrize("rules", TABLES)
def test_each_legal_move_is_listed_once(rules):
    for game in games_along(Game(rules, seed=1), 80):
        effects = [effect(game, *text.parse(game, move)) for move in listed(game)]
        assert len(set(effects)) == len(effects)
        assert set(effects) == {effect(game, action) for action in game.legal_actions()}


class Reader:
    def act(self, game):
        self.game = game
        return game.legal_actions()[0]


@pytest.mark.parametrize("rules", TABLES)
@pytest.mark.parametrize("is_laid_out", [False, True])
def test_deals_that_the_mover_cannot_tell_apart_have_one_prompt(rules, is_laid_out):
    start, reader = Game(rules, seed=2), Reader()
    start = Game.from_position(start.position(), rules, seed=3) if is_laid_out else start
    for game in games_along(start):
        adapt(reader).act(game)
        others = (
            reader.game,
            game.resample(game.to_move, seed=4),
            pickle.loads(pickle.dumps(reader.game)),
        )
        assert others[0].position() != game.position() or not game.position()["stock"]
        assert {text.prompt(each) for each in others} == {text.prompt(game)}
        action = game.legal_actions()[0]
        if is_quiet(game, action):
            for each in (copies := [game.copy(), *others]):
                each.step(action)
            assert len({text.prompt(each) for each in copies}) == 1


def is_quiet(game, action):
    kind, source, _ = decode_action(action)
    return (
        kind == "build" and source > 0 and len(game.position()["players"][game.to_move]["hand"]) > 1
    )


def test_the_others_hidden_cards_make_no_difference_to_the_same_moves():
    prompts = set()
    for hand, beneath in ("2C 9D JH", "8D"), ("2C 9D 4S", "KS"):
        game = laid("standard", (f"{beneath} 6S", hand), ("7H 5D", "3H 4C 9S QC KH"), builds=["AH"])
        game.step(encode_action("build", 2, 0))
        game.step(encode_action("discard", 9, 2))
        prompts.add(text.prompt(game))
    (prompt,) = prompts
    assert "Before your turn, player_0 played 2C>s0, 9D>d2\n" in prompt and "7H" not in prompt


@pytest.mark.parametrize("rules", ["standard", "malice", "skipbo,players=3"])
def test_it_tells_each_move_since_the_movers_last_turn(rules):
    game, since = Game(rules, seed=6), {seat: [] for seat in range(3)}
    while not game.is_over and len(game.episode().actions) < 150:
        lines = [each for each in text.prompt(game).splitlines() if " played " in each]
        told = [move for line in lines for move in line.partition(" played ")[2].split(", ")]
        assert told == since[game.to_move]
        seat, action = game.to_move, greedy(game)
        for moves in since.values():
            moves.append(text.write(game, [action]).removeprefix("Moves: "))
        game.step(action)
        if game.to_move != seat:
            since[seat].clear()


def test_a_turn_that_follows_its_own_seats_starts_afresh():
    episode = game_with_passes()
    assert (
        "Before your turn, player_0 played 1>s0\nSo far in this turn you played W>s0\n"
        in text.prompt(episode.game(2))
    )
    assert " played " not in text.prompt(episode.game(3))


def test_a_game_that_has_not_kept_its_moves_tells_none():
    for batch, is_told in (GameBatch(1, seed=0), False), (GameBatch(1, seed=0, record=True), True):
        batch.step(batch.action_mask().argmax(axis=1))
        assert (" played " in text.prompt(batch.game(0))) == is_told
        assert " played " not in text.prompt(batch.resample(batch.to_move).game(0))


def test_a_finished_game_has_no_prompt():
    game = laid("standard", ("AH", "2C"), ("5D", "3H"))
    game.step(0)
    with pytest.raises(InputError, match="over"):
        text.prompt(game)


OTHER_VALUES = {
    "payoff_size": 9,
    "build_stacks": 1,
    "recycle": "when_empty",
    "stalemate": "pass",
    "first_player": "random",
    "players": 3,
    "decks": 3,
    "jokers": 1,
}


@pytest.mark.parametrize("switch", [each.name for each in dataclasses.fields(Rules)])
def test_the_rules_tell_of_each_switch_that_bears_on_play(switch):
    changed = Rules(**{switch: OTHER_VALUES.get(switch, not getattr(Rules(), switch))})
    assert (text.rules(changed) == text.rules()) == (switch == "first_player")


def all_the_wording():
    for rules in TABLES:
        yield f"=== {rules}\n{text.rules(rules)}"
        game = Game(rules, seed=7)
        for step in range(61):
            if game.is_over:
                break
            if step in (0, 31, 60):
                yield f"--- step {step}\n{text.prompt(game)}"
            game.step(greedy(game))


def test_a_released_version_keeps_its_wording():
    frozen = (FIXTURES / f"prompts-v{text.VERSION}.txt").read_text(encoding="ascii")
    assert "\n".join(all_the_wording()) + "\n" == frozen


if __name__ == "__main__":
    print(*all_the_wording(), sep="\n")
