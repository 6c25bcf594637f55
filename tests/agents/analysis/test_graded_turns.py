"""Prompts for training, and the judge's scores for replies to them."""

import json
import math
import pickle

import pytest

from paths import FIXTURES
from spite_agents import Explanation, LanguageModel, evaluate, graded_turns, load_agent
from spite_env import Game, InputError, text


def game_of(turn, rules):
    return Game.from_position(json.loads(turn["position"]), rules)


@pytest.mark.parametrize("rules", ["standard", "malice", "skipbo"])
def test_a_reply_scores_what_the_judge_says_it_gives_up(rules):
    turns, judge = graded_turns(12, rules=rules), load_agent("champion", rules)
    assert json.loads(json.dumps(turns)) == turns and len(turns) == 12
    for turn in turns:
        system, user = (each["content"] for each in turn["prompt"])
        game, listed = game_of(turn, rules), user.rpartition("Legal moves: ")[2].split(", ")
        assert system == text.rules(rules) and text.prompt(game).endswith(", ".join(listed))
        scores = judge.explain(game).scores
        for move in listed:
            due = max(scores.values()) - scores[text.parse(game, move)[0]]
            assert turns.regret(turn, f"Hmm.\nMoves: {move}") == pytest.approx(due, abs=1e-6)
        assert len(listed) > 1 and turns.regret(turn, turn["best_reply"]) == 0


class Lowest:
    """Each action is worth 1 less than the legal one before it."""

    def act(self, game):
        return game.legal_actions()[0]

    def explain(self, game):
        return Explanation(scores={a: -place for place, a in enumerate(game.legal_actions())})


def test_the_moves_of_a_reply_add_up_and_a_refused_one_scores_least():
    turns = graded_turns(40, Lowest(), agent="greedy")
    turn = next(each for each in turns if "," in each["best_reply"])
    game = game_of(turn, "standard")
    line = [game.legal_actions()[0]]
    (after := game.copy()).step(line[0])
    line.append(after.legal_actions()[3])
    replies = [turn["best_reply"], text.write(game, line), "Moves: d0:AS>s9", "I resign."]
    assert [turns.regret(turn, each) for each in replies] == [0, 3, math.inf, math.inf]
    chats = [[{"role": "assistant", "content": each}] for each in replies]
    columns = {"position": [turn["position"]] * 4, "prompts": None, "trainer_state": None}
    assert pickle.loads(pickle.dumps(turns)).reward(completions=chats, **columns) == [1, 0.25, 0, 0]


def test_their_prompts_are_those_of_play_on_deals_of_their_own():
    asked = []

    def greedy(messages):
        asked.append(messages)
        return messages[1]["content"].rpartition("Legal moves: ")[2].split(", ")[0]

    turns = graded_turns(
        8, agent=LanguageModel(greedy), rules="standard,payoff_size=3", judge=Lowest()
    )
    assert all(turn["prompt"] in asked for turn in turns)
    asked.clear()
    evaluate(LanguageModel(greedy), rules="standard,payoff_size=3", games=4)
    assert not any(turn["prompt"] in asked for turn in turns)


def test_a_seed_decides_them_and_a_larger_count_only_adds():
    turns = graded_turns(70)
    assert graded_turns(5) == turns[:5] != graded_turns(5, seed=1)
    assert len({turn["game"] for turn in turns}) == 18


def test_a_stored_turn_still_scores():
    turn = json.loads((FIXTURES / "graded-turn-v1.json").read_text())
    assert graded_turns(1).regret(turn, turn["best_reply"]) < math.inf


def test_bad_arguments_are_named():
    turns = graded_turns(1)
    for call, cause in [
        (lambda: graded_turns(0), "count"),
        (lambda: graded_turns(1, "greedy"), "cannot be the judge"),
        (lambda: turns.regret({"prompt": ""}, ""), "with its position"),
        (lambda: turns.regret(turns[0], None), "must be text"),
        (lambda: turns.regret(graded_turns(1, rules="malice")[0], ""), "for the rules malice"),
        (lambda: turns.reward([""], []), "position of each"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
